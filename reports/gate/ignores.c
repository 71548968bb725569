#include "reports/gate/ignores.h"

#include "reports/result/sources.h"

#include <inttypes.h>

enum { STATEMENT_REACH = 1000 };

struct reader {
    const json_t *result;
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

/* The reason, if `line` has a comment that ignores `rule`; else NULL, and any `flaw` says what is wrong with it. */
static char *reason_in(const struct reader *reader, const char *line, const char *rule, GString *flaw)
{
    g_string_assign(flaw, "is not in the form that is read");
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(reader->comment, line, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *list = g_match_info_fetch(match, 1), *reason = g_match_info_fetch(match, 2);
        g_autofree char *rules = g_ascii_strdown(list, -1);
        g_auto(GStrv) names = g_strsplit_set(rules, ", \t", -1);
        if (g_strv_contains((const char *const *)names, rule))
            return g_strdup(reason && *reason ? reason : "ignored by a comment in the source");
        g_string_printf(flaw, "does not name %s", rule);
        for (char **name = names; *name; name++) {
            if (**name && rule_from_name(*name) == RULE_COUNT)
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

static struct reach statement_reach(const json_t *result, const json_t *location)
{
    const json_t *statement = json_object_get(location, "statement");
    if (!statement)
        return (struct reach){is_comment(sources_line(result, location, -1)) ? -1 : 0, 0};
    int64_t line = number_of(location, "line");
    int64_t first = number_of(statement, "first") - line, last = number_of(statement, "last") - line;
    return (struct reach){(int)CLAMP(first, -STATEMENT_REACH, 0), (int)CLAMP(last, 0, STATEMENT_REACH)};
}

static void hint(json_t *finding, const json_t *location, int distance, const char *flaw, const char *where)
{
    json_object_set_new(finding, "ignore_hint",
                        json_sprintf("The comment at %s:%" PRId64 " %s. To accept this finding, write "
                                     "`stridescope: ignore[%s] REASON` %s.",
                                     frame_path(location), number_of(location, "line") + distance, flaw,
                                     text_of(finding, "rule"), where));
}

static void read_statement(const struct reader *reader, json_t *finding)
{
    const json_t *location = json_object_get(finding, "location");
    struct reach reach = statement_reach(reader->result, location);
    for (int distance = reach.first; distance <= reach.last; distance++) {
        const char *quoted = sources_line(reader->result, location, distance);
        const char *line = distance ? quoted : text_of(location, "source");
        if (!ignores_attempted_in(line))
            continue;
        g_autoptr(GString) flaw = g_string_new(NULL);
        g_autofree char *reason = reason_in(reader, line, text_of(finding, "rule"), flaw);
        if (!reason) {
            hint(finding, location, distance, flaw->str, "there");
            continue;
        }
        json_object_set_new(finding, "suppressed", json_pack("{ss ss}", "by", "comment", "reason", reason));
        g_hash_table_add(reader->used, (char *)quoted);
    }
}

/* Looks round `place` for a comment that names the finding's rule and accepted nothing. */
static void look_for_stray(const struct reader *reader, json_t *finding, const json_t *place, struct reach reach)
{
    for (int distance = reach.first; distance <= reach.last && !json_object_get(finding, "ignore_hint"); distance++) {
        const char *line = sources_line(reader->result, place, distance);
        if (!ignores_attempted_in(line) || g_hash_table_contains(reader->used, line))
            continue;
        g_autoptr(GString) flaw = g_string_new(NULL);
        g_autofree char *reason = reason_in(reader, line, text_of(finding, "rule"), flaw);
        if (!reason)
            continue;
        const json_t *location = json_object_get(finding, "location");
        g_autofree char *where = g_strdup_printf("at the end of %s:%" PRId64 ", or directly above its statement",
                                                 frame_path(location), number_of(location, "line"));
        hint(finding, place, distance, "is outside this finding's statement", where);
    }
}

static void look_for_strays(const struct reader *reader, json_t *finding)
{
    static const struct reach line_and_above = {-1, 0};
    const json_t *location = json_object_get(finding, "location");
    struct reach reach = statement_reach(reader->result, location);
    look_for_stray(reader, finding, location, (struct reach){reach.first - CONTEXT_LINES, reach.last + CONTEXT_LINES});
    FOR_EACH(step, json_object_get(finding, "story")) {
        look_for_stray(reader, finding, json_object_get(step, "location"), line_and_above);
    }
    FOR_EACH(view, json_object_get(finding, "views")) {
        look_for_stray(reader, finding, json_object_get(view, "made_at"), line_and_above);
    }
    FOR_EACH(frame, json_object_get(finding, "stack")) {
        look_for_stray(reader, finding, frame, line_and_above);
    }
}

static bool has_attempts(const json_t *result)
{
    const char *file, *number;
    json_t *lines, *line;
    json_object_foreach(json_object_get(result, "sources"), file, lines) {
        json_object_foreach(lines, number, line) {
            if (ignores_attempted_in(json_string_value(line)))
                return true;
        }
    }
    return false;
}

void ignores_apply(json_t *result)
{
    g_autoptr(GRegex) comment = g_regex_new("stridescope:\\s*ignore\\s*\\[([^\\]]*)\\](?=[\\s:-]*(.*?)\\s*(?:\\*/|$))",
                                            G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    struct reader reader = {result, comment, used};
    FOR_EACH(finding, json_object_get(result, "findings")) {
        json_object_del(finding, "ignore_hint");
        read_statement(&reader, finding);
    }
    bool may_have_strays = has_attempts(result);
    FOR_EACH(finding, json_object_get(result, "findings")) {
        if (json_object_get(finding, "suppressed"))
            json_object_del(finding, "ignore_hint");
        else if (may_have_strays)
            look_for_strays(&reader, finding);
    }
}
