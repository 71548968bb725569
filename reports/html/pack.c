#include "reports/html/pack.h"

#include "reports/gate/verdict.h"
#include "reports/html/pool.h"
#include "reports/result/json.h"
#include "reports/result/merge.h"

/* One huge item must not push out the smaller ones behind it, but a full page is not worth trying for ever. */
enum { MOST_MISFITS = 16 };

struct packer {
    GString *out;
    Pool *pool;
    GHashTable *accused; /* the ids of the graph's storages that findings name */
    json_t *left_out;
};

struct ranked {
    const json_t *item; /* or NULL for `finding`, which becomes JSON only if there is room */
    const struct finding *finding;
    gint64 importance;
};

typedef gint64 importance_function(const struct packer *packer, const json_t *item);

static json_t *summarise(const struct result *result)
{
    const json_t *gaps = verdict_gaps(result);
    json_t *summary = json_pack("{sI sO* sI}", "gaps", (json_int_t)json_array_size(gaps), "first_gap",
                                json_array_get(gaps, 0), "unchecked", (json_int_t)result->unchecked->len);
    struct tally tally = verdict_tally(result->findings);
    count_add(summary, "silenced", tally.accepted);
    count_add(summary, "failing", tally.failing);
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        count_add(summary, level_name(level), tally.open[level]);
    FOR_EACH(process, json_object_get(result->document, "processes")) {
        count_add(summary, "storages", number_of(process, "storages"));
        count_add(summary, "views", number_of(process, "views"));
        count_add(summary, "writes", number_of(process, "writes"));
        FOR_EACH(host, json_object_get(process, "hosts")) {
            count_add(summary, "operations", number_of(host, "operations"));
        }
    }
    return summary;
}

static gint64 process_importance(const struct packer *packer G_GNUC_UNUSED, const json_t *process)
{
    return 2 * !flag_of(process, "complete") + (length_of(process, "hosts") > 0);
}

/* Twice the views weigh as much as four times the bytes. */
static gint64 storage_importance(const struct packer *packer, const json_t *storage)
{
    bool accused = g_hash_table_contains(packer->accused, GSIZE_TO_POINTER(number_of(storage, "id")));
    return (accused ? 1000 : 0) + 2 * g_bit_storage(length_of(storage, "views")) +
           g_bit_storage(number_of(storage, "bytes"));
}

static int most_important_first(gconstpointer a, gconstpointer b)
{
    return (int)(((const struct ranked *)b)->importance - ((const struct ranked *)a)->importance);
}

/* Appends `"name": [...]` with as many of the items as keep the whole within `limit`. */
static void pack_ranking(struct packer *packer, const char *name, GArray *ranking, size_t limit)
{
    g_array_sort(ranking, most_important_first);

    g_string_append_printf(packer->out, ",\"%s\":[", name);
    size_t kept = 0;
    for (size_t i = 0; i < ranking->len && i - kept < MOST_MISFITS; i++) {
        const struct ranked *ranked = &g_array_index(ranking, struct ranked, i);
        json_auto_t *converted = ranked->finding ? finding_to_json(ranked->finding) : NULL;
        if (pool_write(packer->pool, packer->out, converted ?: ranked->item, limit)) {
            g_string_append_c(packer->out, ',');
            kept++;
        }
    }
    g_string_truncate(packer->out, packer->out->len - (kept > 0));
    g_string_append_c(packer->out, ']');
    count_add(packer->left_out, name, (json_int_t)(ranking->len - kept));
}

/* `importance` may be NULL. */
static void pack_list(struct packer *packer, const char *name, const json_t *items, importance_function *importance,
                      size_t limit)
{
    g_autoptr(GArray) ranking = g_array_new(FALSE, FALSE, sizeof(struct ranked));
    FOR_EACH(item, items) {
        g_array_append_vals(ranking, &(struct ranked){item, NULL, importance ? importance(packer, item) : 0}, 1);
    }
    pack_ranking(packer, name, ranking, limit);
}

static void pack_findings(struct packer *packer, const char *name, const GPtrArray *findings, size_t limit)
{
    g_autoptr(GArray) ranking = g_array_new(FALSE, FALSE, sizeof(struct ranked));
    EACH_FINDING(finding, findings) {
        gint64 gravity = LEVEL_COUNT * !finding_is_accepted(finding) - (gint64)finding->level;
        g_array_append_vals(ranking, &(struct ranked){NULL, finding, 1000 * gravity + finding->likelihood}, 1);
    }
    pack_ranking(packer, name, ranking, limit);
}

static void pack_object(struct packer *packer, const char *name, const json_t *object, size_t limit)
{
    g_string_append_printf(packer->out, "%c\"%s\":", packer->out->len ? ',' : '{', name);
    if (!pool_write(packer->pool, packer->out, object, limit))
        g_string_append(packer->out, "{}");
}

GString *pack_result(const struct result *result, size_t limit)
{
    const json_t *document = result->document, *graph = json_object_get(document, "graph");
    g_autoptr(Pool) pool = pool_create(json_object_get(document, "sources"));
    g_autoptr(GHashTable) accused = findings_storage_nodes(result->findings);
    json_auto_t *summary = summarise(result);
    json_auto_t *about =
        members_of(document, (const char *[]){"tool", "root", "command", "exit_status", "halted", NULL});
    json_auto_t *left_out = json_pack("{sI sI}", "storages", number_of(graph, "storages_left_out"), "views",
                                      number_of(graph, "views_left_out"));
    struct packer packer = {g_string_new(NULL), pool, accused, left_out};

    /* Each limit includes what comes before, so a list inherits the room that earlier ones leave. */
    pack_object(&packer, "summary", summary, G_MAXSIZE);
    pack_object(&packer, "about", about, limit / 100 * 2);
    pack_list(&packer, "processes", json_object_get(document, "processes"), process_importance, limit / 100 * 7);
    pack_findings(&packer, "unchecked", result->unchecked, limit / 100 * 12);
    pack_list(&packer, "gone", json_object_get(document, "gone"), NULL, limit / 100 * 14);
    pack_list(&packer, "unused_suppressions", json_object_get(document, "unused_suppressions"), NULL, limit / 100 * 15);
    pack_findings(&packer, "findings", result->findings, limit / 100 * 70);
    pack_list(&packer, "storages", json_object_get(graph, "storages"), storage_importance, limit);
    count_add(left_out, "texts", (json_int_t)pool_texts_cut(pool));
    pack_object(&packer, "left_out", left_out, G_MAXSIZE);
    g_string_append_printf(packer.out, ",\"pool\":[%s]}", pool_entries(pool)->str);
    return packer.out;
}
