#include "reports/html/pack.h"

#include "reports/html/pool.h"

/* One huge item must not push out the smaller ones behind it, but a full page is not worth trying for ever. */
enum { MOST_MISFITS = 16 };

struct packer {
    GString *out;
    pool_t *pool;
    GHashTable *accused; /* the ids of the graph's storages that findings name */
    json_t *left_out;
};

struct ranked {
    const json_t *item;
    gint64 importance;
};

typedef gint64 importance_function(const struct packer *packer, const json_t *item);

static json_int_t integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static bool is_set(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_false(value) && !json_is_null(value);
}

static void add(json_t *counts, const char *key, json_int_t amount)
{
    json_object_set_new(counts, key, json_integer((json_int_t)((guint64)integer(counts, key) + (guint64)amount)));
}

static bool is_silenced(const json_t *finding)
{
    return is_set(finding, "suppressed") || is_set(finding, "baselined");
}

static const char *level_of(const json_t *finding)
{
    const char *level = json_string_value(json_object_get(finding, "level"));
    return g_strcmp0(level, "note") == 0 ? "note" : g_strcmp0(level, "warning") == 0 ? "warning" : "error";
}

static const char *process_problem(const json_t *process)
{
    if (!is_set(process, "complete"))
        return "the trace of a process is incomplete";
    const json_t *hosts = json_object_get(process, "hosts");
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        if (is_set(json_array_get(hosts, i), "problem"))
            return "a host could not be hooked";
    }
    return NULL;
}

static json_t *summarise(const json_t *result)
{
    json_t *summary = json_object(), *item, *host;
    const char *no_verdict = NULL;
    size_t i, j;
    json_array_foreach(json_object_get(result, "findings"), i, item)
        add(summary, is_silenced(item) ? "silenced" : level_of(item), 1);
    json_array_foreach(json_object_get(result, "unchecked"), i, item)
    {
        add(summary, "unchecked", 1);
        if (is_set(item, "blocks_verdict"))
            no_verdict = "part of the program could not be checked";
    }
    json_array_foreach(json_object_get(result, "processes"), i, item)
    {
        add(summary, "storages", integer(item, "storages"));
        add(summary, "views", integer(item, "views"));
        add(summary, "writes", integer(item, "writes"));
        json_array_foreach(json_object_get(item, "hosts"), j, host)
            add(summary, "operations", integer(host, "operations"));
        no_verdict = process_problem(item) ?: no_verdict;
    }
    if (!no_verdict && integer(summary, "operations") == 0)
        no_verdict = "no process used a known tensor library";
    json_object_set_new(summary, "no_verdict", no_verdict ? json_string(no_verdict) : json_null());
    return summary;
}

static gint64 process_importance(const struct packer *packer G_GNUC_UNUSED, const json_t *process)
{
    return process_problem(process) ? 2 : json_array_size(json_object_get(process, "hosts")) > 0;
}

static gint64 unchecked_importance(const struct packer *packer G_GNUC_UNUSED, const json_t *entry)
{
    return is_set(entry, "blocks_verdict");
}

static gint64 finding_importance(const struct packer *packer G_GNUC_UNUSED, const json_t *finding)
{
    const char *level = level_of(finding);
    gint64 gravity = g_str_equal(level, "error") ? 2 : g_str_equal(level, "warning");
    return (is_silenced(finding) ? 0 : 10000) + 1000 * gravity + CLAMP(integer(finding, "likelihood"), 0, 100);
}

/* Twice the views weigh as much as four times the bytes. */
static gint64 storage_importance(const struct packer *packer, const json_t *storage)
{
    bool accused = g_hash_table_contains(packer->accused, GSIZE_TO_POINTER(integer(storage, "id")));
    return (accused ? 1000 : 0) + 2 * g_bit_storage(json_array_size(json_object_get(storage, "views"))) +
           g_bit_storage(integer(storage, "bytes"));
}

static int most_important_first(gconstpointer a, gconstpointer b)
{
    return (int)(((const struct ranked *)b)->importance - ((const struct ranked *)a)->importance);
}

/* Appends `"name": [...]` with as many of the items as keep the whole within `limit`. */
static void pack_list(struct packer *packer, const char *name, const json_t *items, importance_function *importance,
                      size_t limit)
{
    g_autoptr(GArray) ranking = g_array_new(FALSE, FALSE, sizeof(struct ranked));
    for (size_t i = 0; i < json_array_size(items); i++) {
        struct ranked ranked = {json_array_get(items, i), importance(packer, json_array_get(items, i))};
        g_array_append_val(ranking, ranked);
    }
    g_array_sort(ranking, most_important_first);

    g_string_append_printf(packer->out, ",\"%s\":[", name);
    size_t kept = 0;
    for (size_t i = 0; i < ranking->len && i - kept < MOST_MISFITS; i++) {
        if (pool_write(packer->pool, packer->out, g_array_index(ranking, struct ranked, i).item, limit)) {
            g_string_append_c(packer->out, ',');
            kept++;
        }
    }
    g_string_truncate(packer->out, packer->out->len - (kept > 0));
    g_string_append_c(packer->out, ']');
    add(packer->left_out, name, (json_int_t)(ranking->len - kept));
}

static void pack_object(struct packer *packer, const char *name, const json_t *object, size_t limit)
{
    g_string_append_printf(packer->out, "%c\"%s\":", packer->out->len ? ',' : '{', name);
    if (!pool_write(packer->pool, packer->out, object, limit))
        g_string_append(packer->out, "{}");
}

static GHashTable *accused_storages(const json_t *findings)
{
    GHashTable *ids = g_hash_table_new(NULL, NULL);
    json_t *finding, *storage;
    size_t i, j;
    json_array_foreach(findings, i, finding)
    {
        json_array_foreach(json_object_get(finding, "storages"), j, storage)
        {
            if (is_set(storage, "node"))
                g_hash_table_add(ids, GSIZE_TO_POINTER(integer(storage, "node")));
        }
    }
    return ids;
}

GString *pack_result(const json_t *result, size_t limit)
{
    const json_t *findings = json_object_get(result, "findings"), *graph = json_object_get(result, "graph");
    g_autoptr(pool_t) pool = pool_new(json_object_get(result, "sources"));
    g_autoptr(GHashTable) accused = accused_storages(findings);
    json_auto_t *summary = summarise(result);
    json_auto_t *about =
        json_pack("{sO* sO* sO* sO*}", "tool", json_object_get(result, "tool"), "root", json_object_get(result, "root"),
                  "command", json_object_get(result, "command"), "exit_status", json_object_get(result, "exit_status"));
    json_auto_t *left_out = json_pack("{sI sI}", "storages", integer(graph, "storages_left_out"), "views",
                                      integer(graph, "views_left_out"));
    struct packer packer = {g_string_new(NULL), pool, accused, left_out};

    /* Each limit includes what comes before, so a list inherits the room that earlier ones leave. */
    pack_object(&packer, "summary", summary, G_MAXSIZE);
    pack_object(&packer, "about", about, limit / 100 * 2);
    pack_list(&packer, "processes", json_object_get(result, "processes"), process_importance, limit / 100 * 7);
    pack_list(&packer, "unchecked", json_object_get(result, "unchecked"), unchecked_importance, limit / 100 * 12);
    pack_list(&packer, "findings", findings, finding_importance, limit / 100 * 70);
    pack_list(&packer, "storages", json_object_get(graph, "storages"), storage_importance, limit);
    add(left_out, "texts", (json_int_t)pool_texts_cut(pool));
    pack_object(&packer, "left_out", left_out, G_MAXSIZE);
    g_string_append_printf(packer.out, ",\"pool\":[%s]}", pool_entries(pool)->str);
    return packer.out;
}
