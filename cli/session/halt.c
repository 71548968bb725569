#include "cli/session/halt.h"

#include "reports/formats/text.h"

static bool is_python(const json_t *stack)
{
    FOR_EACH(frame, stack)
        if (g_str_has_suffix(frame_path(frame), ".py") || *frame_path(frame) == '<')
            return true;
    return false;
}

/* In Python's own format, which editors and terminals know how to follow. */
static void say_traceback(struct page *page, const json_t *stack)
{
    say(page, STYLE_PLAIN, "Traceback (most recent call last):");
    end_line(page);
    for (size_t i = json_array_size(stack); i-- > 0;) {
        const json_t *frame = json_array_get(stack, i);
        say(page, STYLE_PLAIN, "  File \"%s\", line %d, in %s", frame_path(frame), (int)number_of(frame, "line"),
            text_of(frame, "function"));
        end_line(page);
    }
}

bool halt_at_finding(json_t *finding, void *context)
{
    struct halt *halt = context;
    if (!gate_would_fail(halt->gate, finding))
        return false;
    halt->has_halted = true;
    g_autoptr(GString) text = g_string_new(NULL);
    struct page page = {text};
    if (is_python(json_object_get(finding, "stack")))
        say_traceback(&page, json_object_get(finding, "stack"));
    say(&page, STYLE_PLAIN, "stridescope: halting with SIGTRAP before the write at ");
    say_place(&page, STYLE_PLAIN, json_object_get(finding, "location"));
    say(&page, STYLE_PLAIN, ": %s [%s]", text_of(finding, "message"), text_of(finding, "rule"));
    end_line(&page);
    fputs(text->str, stderr);
    return true;
}
