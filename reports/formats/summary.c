#include "reports/formats/summary.h"

#include "reports/gate/verdict.h"

#include <inttypes.h>

static void say_findings(struct page *page, const json_t *result, bool whole)
{
    int64_t open[LEVEL_COUNT] = {0}, suppressed = 0, baselined = 0;
    FOR_EACH(finding, json_object_get(result, "findings")) {
        if (json_object_get(finding, "suppressed"))
            suppressed++;
        else if (flag_of(finding, "baselined"))
            baselined++;
        else
            open[finding_level(finding)]++;
    }

    const char *separator = "";
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        if (!open[level])
            continue;
        say(page, STYLE_PLAIN, "%s", separator);
        say_count(page, (enum style)level, open[level], level_name(level));
        separator = ", ";
    }
    if (!*separator)
        say(page, whole ? STYLE_GOOD : STYLE_PLAIN, "no %sfindings", suppressed || baselined ? "new " : "");
    if (suppressed)
        say(page, STYLE_PLAIN, " (%" PRId64 " suppressed%s", suppressed, baselined ? ", " : ")");
    if (baselined)
        say(page, STYLE_PLAIN, "%s%" PRId64 " in the baseline)", suppressed ? "" : " (", baselined);
}

static void say_work(struct page *page, const json_t *result)
{
    int64_t operations = 0, storages = 0, views = 0, processes = 0;
    json_auto_t *hosts = json_object(); /* as an ordered set */
    FOR_EACH(process, json_object_get(result, "processes")) {
        bool active = false;
        FOR_EACH(host, json_object_get(process, "hosts")) {
            if (!number_of(host, "operations"))
                continue;
            g_autofree char *name = g_strjoin(" ", text_of(host, "name"), text_of(host, "version"), NULL);
            json_object_set_new(hosts, g_strchomp(name), json_null());
            operations = count_sum(operations, number_of(host, "operations"));
            active = true;
        }
        storages = count_sum(storages, number_of(process, "storages"));
        views = count_sum(views, number_of(process, "views"));
        processes += active;
    }

    say_count(page, STYLE_PLAIN, operations, "operation");
    if (!operations)
        return;
    /* A host that works on plain addresses has neither. */
    if (views) {
        say(page, STYLE_PLAIN, " on ");
        say_count(page, STYLE_PLAIN, views, "view");
        say(page, STYLE_PLAIN, " of ");
        say_count(page, STYLE_PLAIN, storages, "storage");
    }
    say(page, STYLE_PLAIN, " (");
    for (void *host = json_object_iter(hosts); host; host = json_object_iter_next(hosts, host))
        say(page, STYLE_PLAIN, "%s, ", json_object_iter_key(host));
    say_count(page, STYLE_PLAIN, processes, "process");
    say(page, STYLE_PLAIN, ")");
}

void summary_say(struct page *page, const json_t *result)
{
    const char *outcome = text_of(json_object_get(result, "verdict"), "outcome");
    bool has_gaps = json_array_size(verdict_gaps(result)) > 0;
    size_t unchecked = length_of(result, "unchecked");

    say(page, STYLE_STRONG, "stridescope: ");
    if (g_str_equal(outcome, "fail"))
        say(page, STYLE_ERROR, "failed: ");
    else if (has_gaps)
        say(page, STYLE_WARNING, "no verdict: ");
    say_findings(page, result, !has_gaps && !unchecked);
    say(page, STYLE_PLAIN, " in %s", has_gaps || unchecked ? "the part that was checked: " : "");
    say_work(page, result);
    if (unchecked) {
        say(page, STYLE_PLAIN, "; ");
        say_count(page, STYLE_WARNING, (int64_t)unchecked, "place");
        say(page, STYLE_WARNING, " unchecked");
    }
    if (flag_of(result, "halted"))
        say(page, STYLE_PLAIN, "; --halt stopped the command");
    else if (number_of(result, "exit_status"))
        say(page, STYLE_PLAIN, "; the command failed with status %" PRId64, number_of(result, "exit_status"));
}
