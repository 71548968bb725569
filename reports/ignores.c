#include "reports/ignores.h"

#include "reports/sources.h"

static bool names_rule(const char *list, const char *rule)
{
    g_auto(GStrv) names = g_strsplit_set(list, ", \t", -1);
    for (char **name = names; *name; name++) {
        if (g_ascii_strcasecmp(*name, rule) == 0)
            return true;
    }
    return false;
}

/* The reason, if `line` has a comment that ignores `rule`; else NULL. */
static char *reason_in(const GRegex *comment, const char *line, const char *rule)
{
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(comment, line, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *rules = g_match_info_fetch(match, 1), *reason = g_match_info_fetch(match, 2);
        if (names_rule(rules, rule))
            return g_strdup(reason && *reason ? reason : "ignored by a comment in the source");
    }
    return NULL;
}

static bool is_comment(const char *line)
{
    line += strspn(line, " \t");
    return *line == '#' || g_str_has_prefix(line, "//") || g_str_has_prefix(line, "/*");
}

void ignores_apply(json_t *result)
{
    g_autoptr(GRegex) comment = g_regex_new("stridescope:\\s*ignore\\s*\\[([^\\]]*)\\](?=[\\s:-]*(.*?)\\s*(?:\\*/|$))",
                                            G_REGEX_CASELESS, 0, NULL);
    FOR_EACH(finding, json_object_get(result, "findings")) {
        const json_t *location = json_object_get(finding, "location");
        const char *rule = text_of(finding, "rule"), *above = sources_line(result, location, -1);
        g_autofree char *reason = reason_in(comment, text_of(location, "source"), rule);
        if (!reason && is_comment(above))
            reason = reason_in(comment, above, rule);
        if (reason)
            json_object_set_new(finding, "suppressed", json_pack("{ss ss}", "by", "comment", "reason", reason));
    }
}
