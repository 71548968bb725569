#include "reports/result/merge_graph.h"

#include <inttypes.h>

struct graph_merge {
    json_t *graph;
    json_t *sites; /* the set of site_of() every storage kept from earlier shards */
    int64_t storages, views;
};

struct graph_merge *graph_merge_create(json_t *graph)
{
    json_object_update_new(graph, json_pack("{s[] si si}", "storages", "storages_left_out", 0, "views_left_out", 0));
    struct graph_merge *merge = g_new(struct graph_merge, 1);
    *merge = (struct graph_merge){graph, json_object()};
    return merge;
}

void graph_merge_destroy(struct graph_merge *merge)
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
    const json_t *location = json_object_get(storage, "made_at");
    return g_strdup_printf("%s\n%s\n%" PRId64 "\n%" PRId64, text_of(storage, "made_by"), frame_path(location),
                           number_of(location, "line"), number_of(storage, "bytes"));
}

void graph_merge_add(struct graph_merge *merge, json_t *graph, const json_t *findings)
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
    FOR_EACH(finding, findings) {
        redirect(json_object_get(finding, "storages"), "node", storage_ids);
        redirect(json_object_get(finding, "views"), "node", view_ids);
    }
    json_object_update(merge->sites, sites);
    json_array_extend(json_object_get(merge->graph, "storages"), kept);
    count_add(merge->graph, "storages_left_out", storages_left_out);
    count_add(merge->graph, "views_left_out", views_left_out);
}
