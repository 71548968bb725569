#include "reports/result/merge.h"

#include <inttypes.h>

#include "reports/result/sources.h"

struct merge {
    struct result *result;
    json_t *graph;
    json_t *sites; /* the set of site_of() every storage kept from earlier shards */
    int64_t storages, views;
};

Merge *merge_create(struct result *result)
{
    json_t *graph = json_pack("{s[] si si}", "storages", "storages_left_out", 0, "views_left_out", 0);
    json_object_set_new(result->document, "graph", graph);
    return g_memdup2(&(Merge){result, graph, json_object()}, sizeof(Merge));
}

void merge_destroy(Merge *merge)
{
    json_decref(merge->sites);
    g_free(merge);
}

/* Keyed by the ids of one shard. */
static GHashTable *id_table(void)
{
    return g_hash_table_new(NULL, NULL);
}

static void *id_key(const json_t *id)
{
    return GSIZE_TO_POINTER(json_integer_value(id));
}

static json_t *new_id(GHashTable *ids, const json_t *old)
{
    void *number;
    if (!old || !g_hash_table_lookup_extended(ids, id_key(old), NULL, &number))
        return NULL;
    return json_integer((json_int_t)GPOINTER_TO_SIZE(number));
}

static void assign_id(json_t *node, GHashTable *ids, int64_t id)
{
    g_hash_table_insert(ids, id_key(json_object_get(node, "id")), GSIZE_TO_POINTER(id));
    json_object_set_new(node, "id", json_integer(id));
}

/* A reference to a node that was left out is removed. */
static void redirect(const json_t *items, const char *key, GHashTable *ids)
{
    FOR_EACH(item, items) {
        json_t *id = new_id(ids, json_object_get(item, key));
        if (id)
            json_object_set_new(item, key, id);
        else
            json_object_del(item, key);
    }
}

static void redirect_storage(json_t *storage, GHashTable *storage_ids, GHashTable *view_ids)
{
    json_t *twins = json_array(), *links = json_array();
    redirect(json_object_get(storage, "views"), "parent", view_ids);
    redirect(json_object_get(storage, "twins"), "storage", storage_ids);
    FOR_EACH(twin, json_object_get(storage, "twins")) {
        if (json_object_get(twin, "storage"))
            json_array_append(twins, twin);
    }
    FOR_EACH(link, json_object_get(storage, "links")) {
        json_auto_t *from = new_id(view_ids, json_array_get(link, 0)), *to = new_id(view_ids, json_array_get(link, 1));
        if (from && to)
            json_array_append_new(links, json_pack("[OO]", from, to));
    }
    json_object_set_new(storage, "twins", twins);
    json_object_set_new(storage, "links", links);
}

static char *site_of(const json_t *storage)
{
    const struct location *location = location_from_json(json_object_get(storage, "made_at"));
    return g_strdup_printf("%s\n%s\n%" PRId64 "\n%" PRId64, text_of(storage, "made_by"), location_path(location),
                           location->line, number_of(storage, "bytes"));
}

static void redirect_node(struct origin *origin, GHashTable *ids)
{
    void *id;
    bool is_kept = g_hash_table_lookup_extended(ids, GSIZE_TO_POINTER(origin->node), NULL, &id);
    origin->node = is_kept ? (int64_t)GPOINTER_TO_SIZE(id) : NO_INDEX;
}

GHashTable *findings_storage_nodes(const GPtrArray *findings)
{
    GHashTable *ids = id_table();
    EACH_FINDING(finding, findings) {
        EACH(struct finding_storage, storage, finding->storages) {
            g_hash_table_add(ids, GSIZE_TO_POINTER(storage->origin.node));
        }
    }
    return ids;
}

/* Takes nodes from the shard's `graph`, and points the `findings` that refer to them at their new ids. */
static void add_graph(Merge *merge, json_t *graph, const GPtrArray *findings)
{
    g_autoptr(GHashTable) needed = findings_storage_nodes(findings), storage_ids = id_table(), view_ids = id_table();
    json_auto_t *kept = json_array(), *sites = json_object();
    int64_t storages_left_out = number_of(graph, "storages_left_out"),
            views_left_out = number_of(graph, "views_left_out");
    FOR_EACH(storage, json_object_get(graph, "storages")) {
        g_autofree char *site = site_of(storage);
        int64_t views = (int64_t)length_of(storage, "views");
        bool has_room = merge->storages < GRAPH_MOST_STORAGES && merge->views + views <= GRAPH_MOST_VIEWS;
        if (!g_hash_table_contains(needed, id_key(json_object_get(storage, "id"))) &&
            (!has_room || flag_of(merge->sites, site))) {
            storages_left_out++;
            views_left_out += views;
            continue;
        }
        assign_id(storage, storage_ids, merge->storages++);
        FOR_EACH(view, json_object_get(storage, "views")) {
            assign_id(view, view_ids, merge->views++);
        }
        json_array_append(kept, storage);
        json_object_set_new(sites, site, json_true());
    }

    FOR_EACH(storage, kept) {
        redirect_storage(storage, storage_ids, view_ids);
    }
    EACH_FINDING(finding, findings) {
        EACH(struct finding_storage, storage, finding->storages) {
            redirect_node(&storage->origin, storage_ids);
        }
        EACH(struct finding_view, view, finding->views) {
            redirect_node(&view->origin, view_ids);
        }
    }
    json_object_update(merge->sites, sites);
    json_array_extend(json_object_get(merge->graph, "storages"), kept);
    count_add(merge->graph, "storages_left_out", storages_left_out);
    count_add(merge->graph, "views_left_out", views_left_out);
}

static void add_run(json_t *whole, json_t *part)
{
    if (!json_object_get(whole, "root"))
        json_object_set(whole, "root", json_object_get(part, "root"));
    if (number_of(part, "identity") < IDENTITY_VERSION)
        json_object_del(whole, "identity");
    if (!number_of(whole, "exit_status") && number_of(part, "exit_status")) {
        json_object_set(whole, "exit_status", json_object_get(part, "exit_status"));
        json_object_set(whole, "halted", json_object_get(part, "halted"));
    }
    json_array_extend(json_object_get(whole, "processes"), json_object_get(part, "processes"));
    sources_merge(member_ensure(whole, "sources", json_object), json_object_get(part, "sources"));
}

void merge_add(Merge *merge, struct result *shard)
{
    add_run(merge->result->document, shard->document);
    g_autoptr(GPtrArray) entries = result_entries(shard), describing = g_ptr_array_new();
    EACH_FINDING(entry, entries) {
        if (finding_is_outranked(result_entry(merge->result, entry, sizeof *entry), entry->level))
            g_ptr_array_add(describing, entry);
    }
    add_graph(merge, json_object_get(shard->document, "graph"), describing);
    EACH_FINDING(entry, entries) {
        result_add(merge->result, entry);
    }
}

void merge_add_gap(Merge *merge, const char *message, const char *advice)
{
    struct finding gap = unchecked_at(&location_none, "shard", message, advice);
    result_add(merge->result, &gap);
}
