#include "reports/gate/baseline.h"

#include "reports/gate/fingerprint.h"
#include "reports/result/json.h"
#include "reports/result/sources.h"

struct baseline {
    json_t *result;
    json_t *places;   /* stem -> how many findings baseline_admit() may still accept */
    json_t *admitted; /* the identities that it has accepted */
};

Baseline *baseline_load(const char *path, GError **error)
{
    json_t *result = json_report_load(path, error);
    if (!result)
        return NULL;
    json_object_del(result, "graph");
    Baseline *baseline = g_new(Baseline, 1);
    *baseline = (Baseline){result, json_object(), json_object()};
    FOR_EACH(finding, json_object_get(result, "findings")) {
        g_autofree char *stem = fingerprint_stem(finding);
        count_add(baseline->places, stem, 1);
        FOR_EACH(line, json_object_get(finding, "context")) {
            sources_add_line(result, json_object_get(finding, "location"), (int)line_index - CONTEXT_LINES,
                             json_string_value(line));
        }
    }
    return baseline;
}

void baseline_destroy(Baseline *baseline)
{
    if (!baseline)
        return;
    json_decref(baseline->result);
    json_decref(baseline->places);
    json_decref(baseline->admitted);
    g_free(baseline);
}

/* A finding on either side of the comparison. */
struct candidate {
    json_t *finding;
    char *stem;
    int64_t quiet_copies; /* lines of its file with the same text and no finding */
    bool matched;
};

static void candidate_clear(void *candidate)
{
    g_free(((struct candidate *)candidate)->stem);
}

/* The set of lines with findings that have the file and text of `location`. */
static json_t *equal_lines(json_t *table, const json_t *location)
{
    g_autoptr(GString) key = g_string_new(frame_path(location));
    fingerprint_append_source(key, text_of(location, "source"));
    return member_ensure(table, key->str, json_object);
}

static GArray *candidates_of(const json_t *result)
{
    g_autoptr(GPtrArray) findings = findings_by_place(json_object_get(result, "findings"));
    json_auto_t *table = json_object();
    for (size_t i = 0; i < findings->len; i++) {
        const json_t *location = json_object_get(findings->pdata[i], "location");
        g_autofree char *line = g_strdup_printf("%" G_GINT64_FORMAT, number_of(location, "line"));
        json_object_set_new(equal_lines(table, location), line, json_true());
    }

    GArray *candidates = g_array_new(false, false, sizeof(struct candidate));
    g_array_set_clear_func(candidates, candidate_clear);
    for (size_t i = 0; i < findings->len; i++) {
        const json_t *location = json_object_get(findings->pdata[i], "location");
        int64_t quiet = number_of(location, "copies") - (int64_t)json_object_size(equal_lines(table, location));
        struct candidate candidate = {findings->pdata[i], fingerprint_stem(findings->pdata[i]), MAX(quiet, 0)};
        g_array_append_val(candidates, candidate);
    }
    return candidates;
}

struct side {
    const json_t *result;
    GArray *candidates;
};

/* How many lines above and below must also be equal. */
struct context {
    int above, below;
};

static char *match_key(const struct side *side, const struct candidate *candidate, struct context context)
{
    const json_t *location = json_object_get(candidate->finding, "location");
    GString *key = g_string_new(candidate->stem);
    for (int distance = -context.above; distance <= context.below; distance++) {
        if (distance)
            fingerprint_append_source(key, sources_line(side->result, location, distance));
    }
    return g_string_free(key, false);
}

static void match(const struct side *old, const struct side *new, struct context context)
{
    json_auto_t *waiting = json_object(); /* key -> indices into old, the topmost last */
    for (size_t i = old->candidates->len; i-- > 0;) {
        const struct candidate *known = &g_array_index(old->candidates, struct candidate, i);
        g_autofree char *key = known->matched ? NULL : match_key(old, known, context);
        if (key)
            json_array_append_new(member_ensure(waiting, key, json_array), json_integer((json_int_t)i));
    }
    for (size_t i = 0; json_object_size(waiting) && i < new->candidates->len; i++) {
        struct candidate *found = &g_array_index(new->candidates, struct candidate, i);
        g_autofree char *key = found->matched ? NULL : match_key(new, found, context);
        json_t *partners = json_object_get(waiting, key);
        size_t count = json_array_size(partners);
        if (!count)
            continue;
        json_int_t partner = json_integer_value(json_array_get(partners, count - 1));
        struct candidate *known = &g_array_index(old->candidates, struct candidate, partner);
        /* The known line may be the copy that stayed quiet, because this run did not reach it. */
        if (found->quiet_copies > known->quiet_copies && !context.above)
            continue;
        found->matched = known->matched = true;
        json_array_remove(partners, count - 1);
    }
}

void baseline_apply(const Baseline *baseline, json_t *result)
{
    static const struct context strictest_first[] = {{CONTEXT_LINES, CONTEXT_LINES}, {1, 1}, {1, 0}, {0, 1}, {0, 0}};
    static const char *const gone_keys[] = {"rule", "level", "message", "operation", "fingerprint", "location", NULL};
    g_autoptr(GArray) old = candidates_of(baseline->result), new = candidates_of(result);
    for (size_t i = 0; i < G_N_ELEMENTS(strictest_first); i++)
        match(&(struct side){baseline->result, old}, &(struct side){result, new}, strictest_first[i]);

    for (size_t i = 0; i < new->len; i++) {
        const struct candidate *found = &g_array_index(new, struct candidate, i);
        json_object_set_new(found->finding, "baselined", json_boolean(found->matched));
    }
    json_t *gone = json_array();
    for (size_t i = 0; i < old->len; i++) {
        const struct candidate *known = &g_array_index(old, struct candidate, i);
        if (!known->matched)
            json_array_append_new(gone, members_of(known->finding, gone_keys));
    }
    findings_sort(gone);
    json_object_set_new(result, "gone", gone);
}

bool baseline_admit(Baseline *baseline, const json_t *finding)
{
    g_autofree char *stem = fingerprint_stem(finding), *identity = finding_identity(finding);
    if (flag_of(baseline->admitted, identity))
        return true;
    if (number_of(baseline->places, stem) == 0)
        return false;
    count_add(baseline->places, stem, -1);
    json_object_set_new(baseline->admitted, identity, json_true());
    return true;
}

static json_t *trimmed(const char *text)
{
    g_autofree char *copy = g_strdup(text);
    return json_string(g_strstrip(copy));
}

static json_t *portable_location(const json_t *location)
{
    json_t *kept = json_pack("{ss}", *text_of(location, "file") ? "file" : "module", fingerprint_path(location));
    json_object_update_new(kept, members_of(location, (const char *[]){"line", "function", "copies", NULL}));
    json_object_set_new(kept, "source", trimmed(text_of(location, "source")));
    return kept;
}

/* The finding's own message and count depend on which tests ran, and in what order. */
static json_t *baseline_entry(const json_t *result, const json_t *finding)
{
    const json_t *location = json_object_get(finding, "location");
    const char *rule = text_of(finding, "rule");
    json_t *context = json_array();
    for (int distance = -CONTEXT_LINES; distance <= CONTEXT_LINES; distance++)
        json_array_append_new(context, trimmed(distance ? sources_line(result, location, distance) : ""));
    return json_pack("{ss so ss ss ss si s[] so}", "rule", rule, "location", portable_location(location), "operation",
                     text_of(finding, "operation"), "level", text_of(finding, "level"), "message",
                     rule_catalog[rule_from_name(rule)].summary, "count", 1, "views", "context", context);
}

GString *baseline_render(const json_t *result)
{
    json_auto_t *entries = json_array();
    FOR_EACH(finding, json_object_get(result, "findings")) {
        if (!json_object_get(finding, "suppressed"))
            json_array_append_new(entries, baseline_entry(result, finding));
    }
    fingerprints_assign(entries);
    json_auto_t *baseline = json_pack("{si s[] s[]}", "schema", RESULT_SCHEMA, "processes", "findings");
    g_autoptr(GPtrArray) order = findings_by_place(entries);
    for (size_t i = 0; i < order->len; i++)
        json_array_append(json_object_get(baseline, "findings"), order->pdata[i]);
    return json_report_render(baseline);
}
