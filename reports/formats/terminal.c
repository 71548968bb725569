#include "reports/formats/terminal.h"

#include "reports/formats/explain.h"
#include "reports/formats/summary.h"
#include "reports/gate/verdict.h"

#include <inttypes.h>

enum { FULL_FINDINGS = 20, LISTED_FINDINGS = 100, BRIEF_NOTES = 3, LIKELY = 50, LIST_LENGTH = 10 };

static bool is_explained(const json_t *finding, const json_t *explained)
{
    g_autofree char *identity = json_object_size(explained) ? finding_identity(finding) : NULL;
    return identity && flag_of(explained, identity);
}

/* Returns how many open findings it left out. */
static size_t show_findings(struct page *page, const json_t *findings, struct terminal_options options)
{
    size_t serious = 0, in_full = 0, notes = 0, left_out = 0;
    FOR_EACH(finding, findings) {
        if (!options.all && finding_is_accepted(finding))
            continue;
        bool is_serious = finding_level(finding) != LEVEL_NOTE || flag_of(finding, "fails");
        serious += is_serious;
        if (options.all || (is_serious && in_full < FULL_FINDINGS && !is_explained(finding, options.explained))) {
            in_full++;
            explain_fully(page, finding);
            end_line(page);
        } else if (is_serious && serious <= LISTED_FINDINGS) {
            explain_heading(page, finding);
        } else if (!is_serious && number_of(finding, "likelihood") >= LIKELY && notes++ < BRIEF_NOTES) {
            explain_briefly(page, finding);
            end_line(page);
        } else {
            left_out++;
        }
    }
    return left_out;
}

static void say_gap(struct page *page, const json_t *gap)
{
    say(page, STYLE_PLAIN, "%s", json_string_value(gap));
}

/* The gaps that no unchecked entry tells of already. */
static json_t *other_gaps(const json_t *result)
{
    json_auto_t *told = json_object();
    FOR_EACH(entry, json_object_get(result, "unchecked")) {
        json_object_set(told, text_of(entry, "message"), entry);
    }
    json_t *gaps = json_array();
    FOR_EACH(gap, verdict_gaps(result)) {
        if (!json_object_get(told, json_string_value(gap)))
            json_array_append(gaps, gap);
    }
    return gaps;
}

/* Those that cost the verdict come first, so that a long list never hides them. */
static json_t *unchecked_by_weight(const json_t *result)
{
    json_t *entries = json_array();
    size_t blocking = 0;
    FOR_EACH(entry, json_object_get(result, "unchecked")) {
        json_array_insert(entries, flag_of(entry, "blocks_verdict") ? blocking++ : entry_index, entry);
    }
    return entries;
}

static void say_gone(struct page *page, const json_t *finding)
{
    say_place(page, STYLE_STRONG, json_object_get(finding, "location"));
    say(page, STYLE_PLAIN, ": %s [%s]", text_of(finding, "message"), text_of(finding, "rule"));
}

static void say_suppression(struct page *page, const json_t *suppression)
{
    say_place(page, STYLE_STRONG, suppression);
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

GString *terminal_render(const json_t *result, struct terminal_options options)
{
    struct page page = {g_string_new(NULL), options.colour};
    size_t left_out = show_findings(&page, json_object_get(result, "findings"), options);

    json_auto_t *unchecked = unchecked_by_weight(result);
    json_auto_t *gaps = other_gaps(result);
    const struct list lists[] = {
        {"gone since the baseline", STYLE_GOOD, json_object_get(result, "gone"), say_gone},
        {"unused suppression", STYLE_NOTE, json_object_get(result, "unused_suppressions"), say_suppression},
        {"unchecked", STYLE_WARNING, unchecked, explain_unchecked},
        {"not covered", STYLE_WARNING, gaps, say_gap},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        show_list(&page, &lists[i], options.all);

    summary_say(&page, result);
    if (left_out)
        say(&page, STYLE_FAINT, "; --all shows %zu more", left_out);
    end_line(&page);
    return page.text;
}
