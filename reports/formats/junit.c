#include "reports/formats/junit.h"

#include "reports/formats/explain.h"
#include "reports/formats/terminal.h"
#include "reports/gate/verdict.h"

#include <inttypes.h>

/* Text is said on a scratch page, which makes it valid in XML, and then moved to the document, escaped. */
struct writer {
    FILE *xml;
    struct page scratch;
};

static void flush_text(struct writer *writer)
{
    g_autofree char *escaped = g_markup_escape_text(writer->scratch.text->str, (gssize)writer->scratch.text->len);
    fputs(escaped, writer->xml);
    g_string_truncate(writer->scratch.text, 0);
}

/* The value is what is on the scratch page, followed by `text`. */
static void attribute(struct writer *writer, const char *name, const char *text)
{
    say(&writer->scratch, STYLE_PLAIN, "%s", text);
    fprintf(writer->xml, " %s=\"", name);
    flush_text(writer);
    fputc('"', writer->xml);
}

static void open_outcome(struct writer *writer, const char *element, const char *type, const char *message)
{
    fprintf(writer->xml, "<%s", element);
    if (type)
        attribute(writer, "type", type);
    attribute(writer, "message", message);
    fputc('>', writer->xml);
}

static void close_element(struct writer *writer, const char *element)
{
    flush_text(writer);
    fprintf(writer->xml, "</%s>", element);
}

/* CI services merge cases of one name, so the name holds the whole identity. */
static void name_case(struct writer *writer, const struct finding *finding)
{
    const struct identity *id = &finding->id;
    struct page *name = &writer->scratch;
    say_place(name, STYLE_PLAIN, id->location);
    say(name, STYLE_PLAIN, " %s %s", id->location->function, id->operation);
    if (id->inside != &location_none) {
        say(name, STYLE_PLAIN, " inside ");
        say_place(name, STYLE_PLAIN, id->inside);
    }
    if (id->victim != &location_none) {
        say(name, STYLE_PLAIN, " harming ");
        say_place(name, STYLE_PLAIN, id->victim);
    }
    if (finding_is_unchecked(finding))
        say(name, STYLE_PLAIN, ": %s", finding->message);
    attribute(writer, "name", "");
}

static void finding_case(struct writer *writer, const struct finding *finding)
{
    fprintf(writer->xml, "<testcase classname=\"stridescope.%s\"", finding->id.rule);
    name_case(writer, finding);
    fputc('>', writer->xml);
    const char *element = "system-out";
    if (finding->fails)
        open_outcome(writer, element = finding_is_unchecked(finding) ? "error" : "failure", finding->id.rule,
                     finding->message);
    else if (finding_is_accepted(finding))
        open_outcome(writer, element = "skipped", NULL, explain_acceptance(finding));
    else
        fputs("<system-out>", writer->xml);
    explain_fully(&writer->scratch, finding);
    close_element(writer, element);
    fputs("</testcase>\n", writer->xml);
}

/* It passes only if nothing at all went unchecked. */
static void coverage_case(struct writer *writer, const struct result *result)
{
    const json_t *gaps = verdict_gaps(result);
    fputs("<testcase classname=\"stridescope\" name=\"the whole run was seen\">", writer->xml);
    if (json_array_size(gaps)) {
        open_outcome(writer, "error", "no verdict", json_string_value(json_array_get(gaps, 0)));
        FOR_EACH(gap, gaps) {
            say(&writer->scratch, STYLE_PLAIN, "%s", json_string_value(gap));
            end_line(&writer->scratch);
        }
        close_element(writer, "error");
    } else if (result->unchecked->len) {
        fputs("<skipped message=\"the places that went unchecked are accepted\"/>", writer->xml);
    }
    fputs("<system-out>", writer->xml);
    terminal_summarise(&writer->scratch, result);
    close_element(writer, "system-out");
    fputs("</testcase>\n", writer->xml);
}

void junit_render(FILE *out, const struct result *result)
{
    g_autoptr(GPtrArray) entries = result_entries(result);
    struct tally findings = verdict_tally(result->findings), places = verdict_tally(result->unchecked);
    bool has_gaps = json_array_size(verdict_gaps(result)) > 0;
    g_autofree char *totals =
        g_strdup_printf("name=\"stridescope\" tests=\"%u\" failures=\"%" PRId64 "\" errors=\"%" PRId64 "\"",
                        entries->len + 1, findings.failing, places.failing + has_gaps);
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n<testsuite %s skipped=\"%" PRId64 "\">\n",
            totals, totals, findings.accepted + places.accepted + (places.accepted && !has_gaps));

    g_autoptr(GString) scratch = g_string_new(NULL);
    struct writer writer = {out, {scratch}};
    coverage_case(&writer, result);
    EACH_FINDING(entry, entries) {
        finding_case(&writer, entry);
    }
    fputs("</testsuite>\n</testsuites>\n", out);
}
