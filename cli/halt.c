#include "cli/halt.h"

#include "analyzer/catalog.h"
#include "reports/json.h"
#include "reports/text.h"

static const char *text_at(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

/* In Python's own format, which editors and terminals know how to follow. */
static void append_traceback(GString *out, const json_t *stack)
{
    g_string_append(out, "Traceback (most recent call last):\n");
    for (size_t i = json_array_size(stack); i-- > 0;) {
        const json_t *frame = json_array_get(stack, i);
        g_autofree char *file = text_harmless(text_at(frame, "file", text_at(frame, "module", "?")));
        g_autofree char *function = text_harmless(text_at(frame, "function", "?"));
        g_string_append_printf(out, "  File \"%s\", line %d, in %s\n", file,
                               (int)json_integer_value(json_object_get(frame, "line")), function);
    }
}

bool halt_at_finding(json_t *finding, void *context)
{
    struct halt *halt = context;
    if (level_from_name(text_at(finding, "level", NULL)) != LEVEL_ERROR || !gate_would_fail(halt->gate, finding))
        return false;
    halt->has_halted = true;
    g_autoptr(GString) out = g_string_new(NULL);
    append_traceback(out, json_object_get(finding, "stack"));
    g_autofree char *message = text_harmless(text_at(finding, "message", ""));
    g_string_append_printf(out, "stridescope: halting with SIGTRAP before the write: %s [%s]\n", message,
                           text_at(finding, "rule", ""));
    fputs(out->str, stderr);
    return true;
}
