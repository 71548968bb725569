#include "reports/baseline.h"

#include "reports/fingerprint.h"
#include "reports/json.h"
#include "reports/sources.h"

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

/* The findings of one result that have no partner yet, by line. A matched one is set to NULL. */
struct side {
    const json_t *result;
    GPtrArray *findings;
};

/* How many lines above and below must also be equal. */
struct context {
    int above, below;
};

static char *match_key(const struct side *side, size_t index, struct context context)
{
    const json_t *finding = side->findings->pdata[index];
    g_autofree char *stem = fingerprint_stem(finding);
    GString *key = g_string_new(stem);
    for (int distance = -context.above; distance <= context.below; distance++) {
        if (distance)
            fingerprint_append_source(key, sources_line(side->result, json_object_get(finding, "location"), distance));
    }
    return g_string_free(key, false);
}

static void match(const struct side *old, const struct side *new, struct context context)
{
    json_auto_t *waiting = json_object(); /* key -> indices into old, the topmost last */
    for (size_t i = old->findings->len; i-- > 0;) {
        if (!old->findings->pdata[i])
            continue;
        g_autofree char *key = match_key(old, i, context);
        json_array_append_new(member_ensure(waiting, key, json_array), json_integer((json_int_t)i));
    }
    for (size_t i = 0; i < new->findings->len &&json_object_size(waiting); i++) {
        if (!new->findings->pdata[i])
            continue;
        g_autofree char *key = match_key(new, i, context);
        json_t *partners = json_object_get(waiting, key);
        size_t count = json_array_size(partners);
        if (!count)
            continue;
        json_object_set_new(new->findings->pdata[i], "baselined", json_true());
        new->findings->pdata[i] = NULL;
        old->findings->pdata[json_integer_value(json_array_get(partners, count - 1))] = NULL;
        json_array_remove(partners, count - 1);
    }
}

static json_t *gone_entry(const json_t *finding)
{
    static const char *const kept[] = {"rule", "level", "message", "operation", "fingerprint", "location"};
    json_t *entry = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        json_object_set(entry, kept[i], json_object_get(finding, kept[i]));
    return entry;
}

void baseline_apply(const Baseline *baseline, json_t *result)
{
    static const struct context strictest_first[] = {{3, 3}, {1, 1}, {1, 0}, {0, 1}, {0, 0}};
    g_autoptr(GPtrArray) old = findings_by_place(json_object_get(baseline->result, "findings"));
    g_autoptr(GPtrArray) new = findings_by_place(json_object_get(result, "findings"));
    for (size_t i = 0; i < new->len; i++)
        json_object_del(new->pdata[i], "baselined");
    for (size_t i = 0; i < G_N_ELEMENTS(strictest_first); i++)
        match(&(struct side){baseline->result, old}, &(struct side){result, new}, strictest_first[i]);

    json_t *gone = json_array();
    for (size_t i = 0; i < old->len; i++) {
        if (old->pdata[i])
            json_array_append_new(gone, gone_entry(old->pdata[i]));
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
