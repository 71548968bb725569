#include "reports/gate/baseline.h"

#include "reports/gate/fingerprint.h"
#include "reports/result/json.h"
#include "reports/result/sources.h"

/* What may be matched on one side of the comparison: a finding, or several that the baseline takes for one. */
struct candidate {
    struct finding **findings;
    size_t count;
    uint64_t stem;
    int64_t quiet_copies;   /* lines of its file with the same text and no finding */
    struct candidate *next; /* while matching: the next old one with the same key */
    bool matched;
};

struct side {
    GPtrArray *entries; /* by place */
    GArray *candidates;
    const json_t *sources;
};

struct baseline {
    struct result *result;
    int64_t version;
    struct side side;
};

static bool was_one_finding(const struct identity *a, const struct identity *b)
{
    return location_bare(a->location) == location_bare(b->location) && g_str_equal(a->rule, b->rule) &&
           g_str_equal(a->operation, b->operation) && (a->inside != b->inside || a->victim != b->victim);
}

static char *text_key(const struct location *location)
{
    GString *key = g_string_new(location_path(location));
    sources_append_squeezed(key, location->source);
    return g_string_free(key, false);
}

/* File and text of a line -> how many such lines have an entry. `entries` are sorted by place. */
static GHashTable *count_equal_lines(const GPtrArray *entries)
{
    GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct location *last = &location_none;
    EACH_FINDING(entry, entries) {
        const struct location *location = entry->id.location;
        if (location->copies && (location->line != last->line || location->file != last->file)) {
            char *key = text_key(location);
            g_hash_table_insert(counts, key, GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1));
        }
        last = location;
    }
    return counts;
}

static struct side side_of(const GPtrArray *entries, const json_t *sources, int64_t version)
{
    struct side side = {g_ptr_array_sized_new(entries->len), g_array_new(false, false, sizeof(struct candidate)),
                        sources};
    g_ptr_array_extend(side.entries, (GPtrArray *)entries, NULL, NULL);
    g_ptr_array_sort(side.entries, findings_by_place);
    g_autoptr(GHashTable) equal_lines = count_equal_lines(side.entries);
    struct finding **findings = (void *)side.entries->pdata;
    for (size_t i = 0; i < entries->len; i++) {
        if (version == 1 && i > 0 && was_one_finding(&findings[i - 1]->id, &findings[i]->id)) {
            g_array_index(side.candidates, struct candidate, side.candidates->len - 1).count++;
            continue;
        }
        g_autofree char *key = text_key(findings[i]->id.location);
        int64_t quiet = findings[i]->id.location->copies - GPOINTER_TO_UINT(g_hash_table_lookup(equal_lines, key));
        struct candidate candidate = {&findings[i], 1, fingerprint_stem(findings[i], version), MAX(quiet, 0)};
        g_array_append_val(side.candidates, candidate);
    }
    return side;
}

static void side_clear(struct side *side)
{
    g_ptr_array_unref(side->entries);
    g_array_unref(side->candidates);
}

Baseline *baseline_load(const char *path, GError **error)
{
    struct result *result = json_load_result(path, error);
    if (!result)
        return NULL;
    json_object_del(result->document, "graph");
    int64_t version = MAX(number_of(result->document, "identity"), 1);
    g_autoptr(GPtrArray) entries = result_entries(result);
    Baseline baseline = {result, version, side_of(entries, json_object_get(result->document, "sources"), version)};
    return g_memdup2(&baseline, sizeof baseline);
}

void baseline_destroy(Baseline *baseline)
{
    side_clear(&baseline->side);
    result_destroy(baseline->result);
    g_free(baseline);
}

/* How many lines above and below must also be equal. */
struct context {
    int above, below;
};

static char *match_key(const struct side *side, const struct candidate *candidate, struct context context)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%" G_GINT64_MODIFIER "x\n", candidate->stem);
    for (int distance = -context.above; distance <= context.below; distance++) {
        if (distance)
            sources_append_squeezed(key, sources_line(side->sources, candidate->findings[0]->id.location, distance));
    }
    return g_string_free(key, false);
}

static void match(const struct side *old, const struct side *new, struct context context)
{
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL); /* key -> the topmost */
    for (size_t i = old->candidates->len; i-- > 0;) {
        struct candidate *known = &g_array_index(old->candidates, struct candidate, i);
        if (known->matched)
            continue;
        char *key = match_key(old, known, context);
        known->next = g_hash_table_lookup(waiting, key);
        g_hash_table_insert(waiting, key, known);
    }
    EACH(struct candidate, found, new->candidates) {
        g_autofree char *key = found->matched ? NULL : match_key(new, found, context);
        struct candidate *known = key ? g_hash_table_lookup(waiting, key) : NULL;
        /* The known line may be the copy that stayed quiet, because this run did not reach it. */
        if (!known || (found->quiet_copies > known->quiet_copies && !context.above))
            continue;
        found->matched = known->matched = true;
        g_hash_table_insert(waiting, g_steal_pointer(&key), known->next);
    }
}

/* 0.1.0 had no source for a notebook cell, which it called NUMBER.py, or for a function that was sent to a worker. */
static bool was_without_source(const struct identity *known, const struct identity *found)
{
    const struct location *then = known->location, *now = found->location;
    if (then->line != now->line || then->function != now->function || !g_str_equal(known->rule, found->rule) ||
        !g_str_equal(known->operation, found->operation))
        return false;
    const char *name = fingerprint_path(then);
    g_autofree char *cell = g_strdup_printf(CELL_PREFIX "%.*s>", (int)strcspn(name, "."), name);
    return g_str_equal(name, "<dynamic-code>") || g_str_equal(cell, now->file);
}

static void match_without_source(const struct side *old, const struct side *new)
{
    EACH(struct candidate, known, old->candidates) {
        if (known->matched || *known->findings[0]->id.location->source)
            continue;
        EACH(struct candidate, found, new->candidates) {
            if (!found->matched && was_without_source(&known->findings[0]->id, &found->findings[0]->id))
                found->matched = known->matched = true;
        }
    }
}

static json_t *gone_entry(const struct finding *finding)
{
    return json_pack("{ss ss ss ss ss so}", "rule", finding->id.rule, "level", level_name(finding->level), "message",
                     finding->message, "operation", finding->id.operation, "fingerprint", finding->fingerprint,
                     "location", location_json(finding->id.location));
}

void baseline_apply(Baseline *baseline, const GPtrArray *entries, const json_t *sources, json_t *gone)
{
    static const struct context strictest_first[] = {{CONTEXT_LINES, CONTEXT_LINES}, {1, 1}, {1, 0}, {0, 1}, {0, 0}};
    struct side *old = &baseline->side, new = side_of(entries, sources, baseline->version);
    for (size_t i = 0; i < G_N_ELEMENTS(strictest_first); i++)
        match(old, &new, strictest_first[i]);
    if (baseline->version == 1)
        match_without_source(old, &new);

    EACH(struct candidate, found, new.candidates) {
        for (size_t i = 0; i < found->count; i++)
            found->findings[i]->acceptance.is_baselined = found->matched && finding_can_be_accepted(found->findings[i]);
    }
    EACH(struct candidate, known, old->candidates) {
        if (gone && !known->matched)
            json_array_append_new(gone, gone_entry(known->findings[0]));
        known->matched = false;
    }
    side_clear(&new);
}

static json_t *trimmed(const char *text)
{
    g_autofree char *copy = g_strdup(text);
    return json_string(g_strstrip(copy));
}

static json_t *portable_location(const struct location *location)
{
    if (location == &location_none)
        return NULL;
    json_auto_t *whole = location_json(location);
    json_t *kept = json_pack("{ss}", *location->file ? "file" : "module", fingerprint_path(location));
    json_object_update_new(kept, members_of(whole, (const char *[]){"line", "function", "copies", NULL}));
    json_object_set_new(kept, "source", trimmed(location->source));
    return kept;
}

/* A finding's own message and count depend on which tests ran, and in what order. */
static json_t *baseline_entry(const struct finding *entry, const void *sources)
{
    if (finding_is_suppressed(entry) || !finding_can_be_accepted(entry))
        return NULL;
    const struct identity *id = &entry->id;
    json_t *json, *context = json_array(), *location = portable_location(id->location) ?: json_object();
    for (int distance = -CONTEXT_LINES; distance <= CONTEXT_LINES; distance++)
        json_array_append_new(context, trimmed(distance ? sources_line(sources, id->location, distance) : ""));
    if (finding_is_unchecked(entry)) {
        g_autofree char *message = fingerprint_message(entry);
        json = json_pack("{ss so ss sb}", "kind", id->operation, "location", location, "message", message,
                         "blocks_verdict", false);
    } else {
        json = json_pack("{ss so so* so* ss ss ss s[]}", "rule", id->rule, "location", location, "inside",
                         portable_location(id->inside), "victim", portable_location(id->victim), "operation",
                         id->operation, "level", level_name(entry->level), "message",
                         rule_catalog[rule_from_name(id->rule)].summary, "views");
    }
    json_object_update_new(json,
                           json_pack("{si so ss}", "count", 1, "context", context, "fingerprint", entry->fingerprint));
    return json;
}

static int by_portable_place(gconstpointer first, gconstpointer second)
{
    const struct finding *a = *(struct finding *const *)first, *b = *(struct finding *const *)second;
    return strcmp(fingerprint_path(a->id.location), fingerprint_path(b->id.location))
               ?: findings_by_place(first, second);
}

void baseline_render(FILE *out, const struct result *result)
{
    json_auto_t *document = json_pack("{si sO* s[]}", "schema", RESULT_SCHEMA, "identity",
                                      json_object_get(result->document, "identity"), "processes");
    g_autoptr(GPtrArray) entries = result_entries(result);
    g_ptr_array_sort(entries, by_portable_place);
    json_write(out, document, entries, baseline_entry, json_object_get(result->document, "sources"));
}
