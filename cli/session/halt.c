#include "cli/session/halt.h"

#include "reports/formats/text.h"

static bool is_python(const struct stack *stack)
{
    EACH_FRAME(at, stack) {
        if (g_str_has_suffix(at->frame->file, ".py") || *at->frame->file == '<')
            return true;
    }
    return false;
}

/* In Python's own format, which editors and terminals know how to follow. */
static void say_traceback(struct page *page, const struct stack *stack)
{
    if (stack->depth) {
        say_traceback(page, stack->caller);
        say(page, STYLE_PLAIN, "  File \"%s\", line %d, in %s", location_path(stack->frame), (int)stack->frame->line,
            stack->frame->function);
    } else {
        say(page, STYLE_PLAIN, "Traceback (most recent call last):");
    }
    end_line(page);
}

bool halt_at_finding(const struct result *so_far, const struct finding *finding, void *context)
{
    struct halt *halt = context;
    g_autoptr(Finding) failing = gate_judge_early(halt->gate, so_far, finding);
    if (!failing)
        return false;
    halt->has_halted = true;
    g_autoptr(GString) text = g_string_new(NULL);
    struct page page = {text};
    if (is_python(failing->stack))
        say_traceback(&page, failing->stack);
    say(&page, STYLE_PLAIN, "stridescope: halting with SIGTRAP before the write at ");
    say_place(&page, STYLE_PLAIN, failing->id.location);
    say(&page, STYLE_PLAIN, ": %s [%s]", failing->message, failing->id.rule);
    end_line(&page);
    page_flush(&page, stderr);
    return true;
}
