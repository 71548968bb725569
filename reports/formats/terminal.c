#include "reports/formats/terminal.h"

#include <inttypes.h>

#include "reports/formats/explain.h"
#include "reports/gate/verdict.h"

enum { FULL_FINDINGS = 20, LISTED_FINDINGS = 100, BRIEF_NOTES = 3, LIKELY = 50, LIST_LENGTH = 10 };

/* Returns how many open findings it left out. */
static size_t show_findings(FILE *out, struct page *page, const GPtrArray *findings, struct terminal_options options)
{
    size_t serious = 0, in_full = 0, notes = 0, left_out = 0;
    EACH_FINDING(finding, findings) {
        if (!options.all && finding_is_accepted(finding))
            continue;
        bool is_serious = finding->level != LEVEL_NOTE || finding->fails;
        serious += is_serious;
        if (options.all ||
            (is_serious && in_full < FULL_FINDINGS && !g_hash_table_contains(options.explained, finding))) {
            in_full++;
            explain_fully(page, finding);
            end_line(page);
        } else if (is_serious && serious <= LISTED_FINDINGS) {
            explain_heading(page, finding);
        } else if (!is_serious && finding->likelihood >= LIKELY && notes++ < BRIEF_NOTES) {
            explain_briefly(page, finding);
            end_line(page);
        } else {
            left_out++;
        }
        page_flush(page, out);
    }
    return left_out;
}

/* Those that cannot be accepted are never left out, since they tell of lost events. */
static size_t show_unchecked(struct page *page, const GPtrArray *places, bool all)
{
    size_t acceptable = 0;
    EACH_FINDING(place, places) {
        bool can_accept = place->fails && finding_can_be_accepted(place);
        acceptable += can_accept;
        if (all || (place->fails && (!can_accept || acceptable <= LIST_LENGTH))) {
            explain_fully(page, place);
            end_line(page);
        }
    }
    if (acceptable) {
        say(page, STYLE_FAINT,
            "To accept an unchecked place, add it to a baseline (--write-baseline) or to the suppressions "
            "(--write-suppressions), or write `stridescope: ignore[unchecked] REASON` in a comment on its line.");
        end_line(page);
    }
    return all || acceptable <= LIST_LENGTH ? 0 : acceptable - LIST_LENGTH;
}

static void say_gap(struct page *page, const json_t *gap)
{
    say(page, STYLE_PLAIN, "%s", json_string_value(gap));
}

/* The gaps that no unchecked place tells of already. */
static json_t *other_gaps(const struct result *result)
{
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_FINDING(place, result->unchecked) {
        g_hash_table_add(told, (char *)place->message);
    }
    json_t *gaps = json_array();
    FOR_EACH(gap, verdict_gaps(result)) {
        if (!g_hash_table_contains(told, json_string_value(gap)))
            json_array_append(gaps, gap);
    }
    return gaps;
}

static void say_gone(struct page *page, const json_t *finding)
{
    say_place(page, STYLE_STRONG, location_from_json(json_object_get(finding, "location")));
    say(page, STYLE_PLAIN, ": %s [%s]", text_of(finding, "message"), text_of(finding, "rule"));
}

static void say_suppression(struct page *page, const json_t *suppression)
{
    say_place(page, STYLE_STRONG, location_from_json(suppression));
    say(page, STYLE_PLAIN, ": %s", text_of(suppression, "text"));
    if (*text_of(suppression, "hint")) {
        end_line(page);
        say(page, STYLE_PLAIN, "  %s", text_of(suppression, "hint"));
    }
}

struct list {
    const char *label;
    enum style style;
    const json_t *items;
    void (*say_item)(struct page *page, const json_t *item);
};

static void show_list(struct page *page, const struct list *list, bool all)
{
    FOR_EACH(item, list->items) {
        bool cut = !all && item_index == LIST_LENGTH;
        say(page, list->style, "%s: ", list->label);
        if (cut)
            say(page, STYLE_PLAIN, "%zu more, which --all lists", json_array_size(list->items) - item_index);
        else
            list->say_item(page, item);
        end_line(page);
        if (cut)
            break;
    }
}

static void say_findings(struct page *page, struct tally tally, bool is_whole)
{
    const char *separator = "";
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        if (!tally.open[level])
            continue;
        say(page, STYLE_PLAIN, "%s", separator);
        say_count(page, (enum style)level, tally.open[level], level_name(level));
        separator = ", ";
    }
    int64_t baselined = tally.accepted - tally.suppressed;
    if (!*separator)
        say(page, is_whole ? STYLE_GOOD : STYLE_PLAIN, "no %sfindings", tally.accepted ? "new " : "");
    if (tally.suppressed)
        say(page, STYLE_PLAIN, " (%" PRId64 " suppressed%s", tally.suppressed, baselined ? ", " : ")");
    if (baselined)
        say(page, STYLE_PLAIN, "%s%" PRId64 " in the baseline)", tally.suppressed ? "" : " (", baselined);
}

static void say_work(struct page *page, const json_t *document)
{
    int64_t operations = 0, storages = 0, views = 0, processes = 0;
    json_auto_t *hosts = json_object(); /* as an ordered set */
    FOR_EACH(process, json_object_get(document, "processes")) {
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

void terminal_summarise(struct page *page, const struct result *result)
{
    const json_t *document = result->document;
    struct tally findings = verdict_tally(result->findings), places = verdict_tally(result->unchecked);
    bool has_gaps = json_array_size(verdict_gaps(result)) > 0, is_whole = !has_gaps && !result->unchecked->len;

    say(page, STYLE_STRONG, "stridescope: ");
    if (findings.failing)
        say(page, STYLE_ERROR, "failed: ");
    else if (has_gaps)
        say(page, STYLE_WARNING, "no verdict: ");
    say_findings(page, findings, is_whole);
    say(page, STYLE_PLAIN, " in %s", is_whole ? "" : "the part that was checked: ");
    say_work(page, document);
    if (result->unchecked->len) {
        say(page, STYLE_PLAIN, "; ");
        say_count(page, STYLE_WARNING, result->unchecked->len, "place");
        say(page, STYLE_WARNING, " unchecked");
    }
    if (places.accepted)
        say(page, STYLE_PLAIN, " (%" PRId64 " accepted)", places.accepted);
    if (flag_of(document, "halted"))
        say(page, STYLE_PLAIN, "; --halt stopped the command");
    else if (number_of(document, "exit_status"))
        say(page, STYLE_PLAIN, "; the command failed with status %" PRId64, number_of(document, "exit_status"));
}

void terminal_render(FILE *out, const struct result *result, struct terminal_options options)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct page page = {text, options.colour};
    size_t left_out = show_findings(out, &page, result->findings, options);
    left_out += show_unchecked(&page, result->unchecked, options.all);

    json_auto_t *gaps = other_gaps(result);
    const struct list lists[] = {
        {"gone since the baseline", STYLE_GOOD, json_object_get(result->document, "gone"), say_gone},
        {"unused suppression", STYLE_NOTE, json_object_get(result->document, "unused_suppressions"), say_suppression},
        {"not covered", STYLE_WARNING, gaps, say_gap},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        show_list(&page, &lists[i], options.all);

    terminal_summarise(&page, result);
    if (left_out)
        say(&page, STYLE_FAINT, "; --all shows %zu more", left_out);
    end_line(&page);
    page_flush(&page, out);
}
