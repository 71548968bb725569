#include "reports/gate/ignores.h"

#include "reports/result/sources.h"

#include <inttypes.h>

enum { STATEMENT_REACH = 1000 };

struct reader {
    const json_t *sources;
    GRegex *comment;
    GHashTable *used; /* the quoted lines, by address, that accepted a finding */
};

bool ignores_attempted_in(const char *line)
{
    static const char name[] = "stridescope";
    static const char *const verbs[] = {"ignore", "disable", "suppress", "skip", "allow", "noqa"};
    for (const char *at = line; (at = strcasestr(at, name));) {
        at += strlen(name);
        at += strspn(at, " \t:-");
        for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
            if (g_ascii_strncasecmp(at, verbs[i], strlen(verbs[i])) == 0)
                return true;
        }
    }
    return false;
}

/* The reason, if `line` has a comment that accepts the finding; else NULL, and any `flaw` says what is wrong with it.
 */
static char *reason_in(const struct reader *reader, const char *line, const struct finding *finding, GString *flaw)
{
    const char *rule = finding->id.rule, *kind = finding_is_unchecked(finding) ? finding->id.operation : rule;
    g_string_assign(flaw, "is not in the form that is read");
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(reader->comment, line, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *list = g_match_info_fetch(match, 1), *reason = g_match_info_fetch(match, 2);
        g_autofree char *rules = g_ascii_strdown(list, -1);
        g_auto(GStrv) names = g_strsplit_set(rules, ", \t", -1);
        if (g_strv_contains((const char *const *)names, rule) || g_strv_contains((const char *const *)names, kind))
            return g_strdup(reason && *reason ? reason : "ignored by a comment in the source");
        g_string_printf(flaw, "does not name %s", rule);
        for (char **name = names; *name; name++) {
            if (**name && !is_rule_name(*name))
                g_string_printf(flaw, "names '%s', which is no rule", *name);
        }
    }
    return NULL;
}

static bool is_comment(const char *line)
{
    line += strspn(line, " \t");
    return *line == '#' || g_str_has_prefix(line, "//") || g_str_has_prefix(line, "/*");
}

/* Lines as distances below a location. */
struct reach {
    int first, last;
};

static struct reach statement_reach(const json_t *sources, const struct location *location)
{
    if (!location->last_line)
        return (struct reach){is_comment(sources_line(sources, location, -1)) ? -1 : 0, 0};
    int64_t first = location->first_line - location->line, last = location->last_line - location->line;
    return (struct reach){(int)CLAMP(first, -STATEMENT_REACH, 0), (int)CLAMP(last, 0, STATEMENT_REACH)};
}

static void hint(struct finding *finding, const struct location *location, int distance, const char *flaw,
                 const char *where)
{
    g_autofree char *text = g_strdup_printf(
        "The comment at %s:%" PRId64 " %s. To accept this %s, write `stridescope: ignore[%s] REASON` %s.",
        location_path(location), location->line + distance, flaw, finding_is_unchecked(finding) ? "place" : "finding",
        finding->id.rule, where);
    finding->ignore_hint = intern_text(text);
}

static void read_statement(const struct reader *reader, struct finding *finding, const struct location *location)
{
    struct reach reach = statement_reach(reader->sources, location);
    for (int distance = reach.first; distance <= reach.last; distance++) {
        const char *quoted = sources_line(reader->sources, location, distance);
        const char *line = distance ? quoted : location->source;
        if (!ignores_attempted_in(line))
            continue;
        g_autoptr(GString) flaw = g_string_new(NULL);
        g_autofree char *reason = reason_in(reader, line, finding, flaw);
        if (!reason) {
            hint(finding, location, distance, flaw->str, "there");
            continue;
        }
        finding->acceptance.suppressed = (struct suppression_mark){"comment", intern_text(reason), ""};
        g_hash_table_add(reader->used, (char *)quoted);
    }
}

/* Looks around `place` for a comment that names the finding's rule and accepted nothing. */
static void look_for_stray(const struct reader *reader, struct finding *finding, const struct location *place,
                           struct reach reach)
{
    for (int distance = reach.first; distance <= reach.last && !*finding->ignore_hint; distance++) {
        const char *line = sources_line(reader->sources, place, distance);
        if (!ignores_attempted_in(line) || g_hash_table_contains(reader->used, line))
            continue;
        g_autoptr(GString) flaw = g_string_new(NULL);
        g_autofree char *reason = reason_in(reader, line, finding, flaw);
        if (!reason)
            continue;
        g_autofree char *where = g_strdup_printf("at the end of %s:%" PRId64 ", or directly above its statement",
                                                 location_path(finding->id.location), finding->id.location->line);
        hint(finding, place, distance, "is outside this finding's statement", where);
    }
}

static void look_for_strays(const struct reader *reader, struct finding *finding)
{
    static const struct reach line_and_above = {-1, 0};
    struct reach reach = statement_reach(reader->sources, finding->id.location);
    look_for_stray(reader, finding, finding->id.location,
                   (struct reach){reach.first - CONTEXT_LINES, reach.last + CONTEXT_LINES});
    EACH(struct story_step, step, finding->story) {
        look_for_stray(reader, finding, step->location, line_and_above);
    }
    EACH(struct finding_view, view, finding->views) {
        look_for_stray(reader, finding, view->origin.location, line_and_above);
    }
    EACH_FRAME(at, finding->stack) {
        if (at->frame->is_own)
            look_for_stray(reader, finding, at->frame, line_and_above);
    }
}

void ignores_apply(const GPtrArray *entries, const json_t *sources)
{
    g_autoptr(GRegex) comment = g_regex_new("stridescope:\\s*ignore\\s*\\[([^\\]]*)\\](?=[\\s:-]*(.*?)\\s*(?:\\*/|$))",
                                            G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    struct reader reader = {sources, comment, used};
    EACH_FINDING(entry, entries) {
        entry->ignore_hint = "";
        if (!finding_can_be_accepted(entry))
            continue;
        read_statement(&reader, entry, entry->id.inside);
        read_statement(&reader, entry, entry->id.location);
    }
    EACH_FINDING(entry, entries) {
        if (finding_is_suppressed(entry))
            entry->ignore_hint = "";
        else if (finding_can_be_accepted(entry))
            look_for_strays(&reader, entry);
    }
}
