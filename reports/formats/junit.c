#include "reports/formats/junit.h"

#include "reports/formats/explain.h"
#include "reports/formats/summary.h"
#include "reports/gate/verdict.h"

#include <inttypes.h>

/* Text is said on a scratch page, which makes it valid in XML, and then moved to the document, escaped. */
struct writer {
    GString *xml;
    struct page scratch;
};

static void flush_text(struct writer *writer)
{
    g_autofree char *escaped = g_markup_escape_text(writer->scratch.text->str, (gssize)writer->scratch.text->len);
    g_string_append(writer->xml, escaped);
    g_string_truncate(writer->scratch.text, 0);
}

/* The value is what is on the scratch page, followed by `text`. */
static void attribute(struct writer *writer, const char *name, const char *text)
{
    say(&writer->scratch, STYLE_PLAIN, "%s", text);
    g_string_append_printf(writer->xml, " %s=\"", name);
    flush_text(writer);
    g_string_append_c(writer->xml, '"');
}

static void open_outcome(struct writer *writer, const char *element, const char *type, const char *message)
{
    g_string_append_printf(writer->xml, "<%s", element);
    if (type)
        attribute(writer, "type", type);
    attribute(writer, "message", message);
    g_string_append_c(writer->xml, '>');
}

static void close_element(struct writer *writer, const char *element)
{
    flush_text(writer);
    g_string_append_printf(writer->xml, "</%s>", element);
}

static void finding_case(struct writer *writer, const json_t *finding)
{
    const json_t *location = json_object_get(finding, "location"), *suppressed = json_object_get(finding, "suppressed");
    g_string_append_printf(writer->xml, "<testcase classname=\"stridescope.%s\"", text_of(finding, "rule"));
    say_place(&writer->scratch, STYLE_PLAIN, location);
    /* CI services merge cases of one name, and two functions can share a line. */
    say(&writer->scratch, STYLE_PLAIN, " %s ", text_of(location, "function"));
    attribute(writer, "name", text_of(finding, "operation"));
    if (number_of(location, "line")) {
        attribute(writer, "file", text_of(location, "file"));
        g_string_append_printf(writer->xml, " line=\"%" PRId64 "\"", number_of(location, "line"));
    }
    g_string_append_c(writer->xml, '>');

    const char *element = flag_of(finding, "fails")      ? "failure"
                          : finding_is_accepted(finding) ? "skipped"
                                                         : "system-out";
    if (flag_of(finding, "fails"))
        open_outcome(writer, element, text_of(finding, "rule"), text_of(finding, "message"));
    else if (finding_is_accepted(finding))
        open_outcome(writer, element, NULL, suppressed ? text_of(suppressed, "reason") : "in the baseline");
    else
        g_string_append(writer->xml, "<system-out>");
    explain_fully(&writer->scratch, finding);
    close_element(writer, element);
    g_string_append(writer->xml, "</testcase>\n");
}

static void coverage_case(struct writer *writer, const json_t *result)
{
    const json_t *gaps = verdict_gaps(result);
    g_string_append(writer->xml, "<testcase classname=\"stridescope\" name=\"the whole run was seen\">");
    if (json_array_size(gaps)) {
        open_outcome(writer, "error", "no verdict", json_string_value(json_array_get(gaps, 0)));
        FOR_EACH(gap, gaps) {
            say(&writer->scratch, STYLE_PLAIN, "%s", json_string_value(gap));
            end_line(&writer->scratch);
        }
        close_element(writer, "error");
    }
    g_string_append(writer->xml, "<system-out>");
    FOR_EACH(entry, json_object_get(result, "unchecked")) {
        say(&writer->scratch, STYLE_PLAIN, "unchecked: ");
        explain_unchecked(&writer->scratch, entry);
        end_line(&writer->scratch);
    }
    summary_say(&writer->scratch, result);
    close_element(writer, "system-out");
    g_string_append(writer->xml, "</testcase>\n");
}

GString *junit_render(const json_t *result)
{
    size_t failures = 0, skipped = 0;
    FOR_EACH(finding, json_object_get(result, "findings")) {
        failures += flag_of(finding, "fails");
        skipped += finding_is_accepted(finding);
    }
    g_autofree char *totals =
        g_strdup_printf("name=\"stridescope\" tests=\"%zu\" failures=\"%zu\" errors=\"%d\"",
                        length_of(result, "findings") + 1, failures, json_array_size(verdict_gaps(result)) > 0);

    g_autoptr(GString) scratch = g_string_new(NULL);
    struct writer writer = {g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"), {scratch}};
    g_string_append_printf(writer.xml, "<testsuites %s>\n<testsuite %s skipped=\"%zu\">\n", totals, totals, skipped);
    coverage_case(&writer, result);
    FOR_EACH(finding, json_object_get(result, "findings")) {
        finding_case(&writer, finding);
    }
    return g_string_append(writer.xml, "</testsuite>\n</testsuites>\n");
}
