/* Chooses the most telling nodes of the graph, finds which of their views really share bytes, and writes them out. */
#include "analyzer/describe.h"
#include "analyzer/graph/nodes.h"

enum { MOST_VIEWS_OF_ONE = 200, MOST_WRITES_OF_ONE = 20, MOST_LINKS = 2000 };

static void describe_layout(json_t *object, const struct shape *shape, int64_t offset, uint8_t kind)
{
    const struct ss_layout *layout = &shape->layout;
    json_object_update_new(object, json_pack("{ss sI sI so so}", "dtype", dtype_name(kind, layout->itemsize), "offset",
                                             (json_int_t)offset, "itemsize", (json_int_t)layout->itemsize, "sizes",
                                             numbers_json(layout->sizes, layout->rank), "strides",
                                             numbers_json(layout->strides, layout->rank)));
}

static void describe_origin(json_t *object, const struct moment *origin)
{
    if (origin->op)
        json_object_set_new(object, "made_by", text_from_bytes(origin->op->name));
    json_object_set_new(object, "made_at", location_json(site_location(origin->site)->location));
}

static json_t *writes_json(const struct view_node *view)
{
    json_t *list = json_array();
    for (guint i = 0; view->writes && i < MIN(view->writes->len, MOST_WRITES_OF_ONE); i++) {
        const struct write_node *write = view->writes->pdata[i];
        json_array_append_new(list, json_pack("{so so sI sI sI}", "operation", text_from_bytes(write->first.op->name),
                                              "location", location_json(site_location(write->first.site)->location),
                                              "count", (json_int_t)write->count, "first", (json_int_t)write->first.time,
                                              "last", (json_int_t)write->last));
    }
    return list;
}

static void describe_life(json_t *json, const struct moment *origin, uint64_t count, uint64_t died)
{
    describe_origin(json, origin);
    json_object_update_new(json, json_pack("{sI sI so*}", "count", (json_int_t)count, "born", (json_int_t)origin->time,
                                           "died", died ? json_integer((json_int_t)died) : NULL));
}

static json_t *view_json(const struct view_node *view)
{
    json_t *json = json_pack("{sI so* so* sb sI so}", "id", (json_int_t)view->id, "parent",
                             view->parent ? json_integer(view->parent->id) : NULL, "label",
                             view->label ? text_from_bytes(view->label) : NULL, "layouts_vary", view->layouts_vary,
                             "reads", (json_int_t)view->reads, "writes", writes_json(view));
    if (*view->holders)
        json_object_set_new(json, "holders", json_array());
    for (int i = 0; i < NODE_HOLDERS && view->holders[i]; i++)
        json_array_append_new(json_object_get(json, "holders"), json_string(view->holders[i]));
    describe_life(json, &view->origin, view->count, view->died);
    describe_layout(json, view->shape, view->offset, view->kind);
    if (site_inside(view->origin.site) != &location_none)
        json_object_set_new(json, "made_in", location_json(site_inside(view->origin.site)));
    return json;
}

/* In the order of their making, so that parents come first. */
static GPtrArray *choose_views(const struct storage_node *storage, guint room)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < storage->views->len; i++) {
        struct view_node *view = storage->views->pdata[i];
        view->is_chosen = view->is_cited || (chosen->len < room && (!view->parent || view->parent->is_chosen));
        if (view->is_chosen)
            g_ptr_array_add(chosen, view);
    }
    return chosen;
}

static void describe_links(json_t *json, const GPtrArray *views)
{
    json_t *links = json_array();
    bool is_complete = true;
    for (guint i = 0; i < views->len && json_array_size(links) < MOST_LINKS; i++) {
        for (guint j = 0; j < i; j++) {
            const struct view_node *a = views->pdata[j], *b = views->pdata[i];
            struct ss_layout first = shape_at(a->shape, a->offset), second = shape_at(b->shape, b->offset);
            enum ss_verdict verdict = ss_overlap(&first, &second, SS_DEFAULT_WORK / 100, NULL);
            if (verdict == SS_OVERLAP)
                json_array_append_new(links, json_pack("[II]", (json_int_t)a->id, (json_int_t)b->id));
            is_complete &= verdict != SS_UNDECIDED;
        }
    }
    json_object_set_new(json, "links_complete", json_boolean(is_complete && json_array_size(links) < MOST_LINKS));
    json_object_set_new(json, "links", links);
}

static json_t *twins_json(const struct storage_node *storage)
{
    json_t *list = json_array();
    for (guint i = 0; storage->twins && i < storage->twins->len; i++) {
        const struct twin *twin = &g_array_index(storage->twins, struct twin, i);
        if (twin->node->is_chosen)
            json_array_append_new(
                list, json_pack("{sI sI}", "storage", (json_int_t)twin->node->id, "start", (json_int_t)twin->start));
    }
    return list;
}

static json_t *storage_json(const struct storage_node *storage, const GPtrArray *views)
{
    json_t *list = json_array();
    for (guint i = 0; i < views->len; i++)
        json_array_append_new(list, view_json(views->pdata[i]));
    json_t *json =
        json_pack("{sI so sI sb sI sI sI sI so so sI}", "id", (json_int_t)storage->id, "stack",
                  stack_json(site_stack(storage->origin.site)), "bytes", (json_int_t)storage->bytes, "bytes_vary",
                  storage->bytes_vary, "reachable_bytes", (json_int_t)MIN(storage->bytes, storage->least_reachable),
                  "peak_live", (json_int_t)storage->peak_live, "released", (json_int_t)storage->released, "pid",
                  (json_int_t)storage->pid, "twins", twins_json(storage), "views", list, "views_left_out",
                  (json_int_t)(storage->views_left_out + storage->views->len - views->len));
    describe_life(json, &storage->origin, storage->count, storage->died);
    json_object_update_new(
        json, json_pack("{ss sb}", "device", device_name(storage->device), "borrowed", storage->is_borrowed));
    describe_links(json, views);
    return json;
}

static int interest(const struct storage_node *storage)
{
    bool is_aliased = storage->views->len > 1 || storage->twins;
    return 4 * storage->is_cited + (is_aliased ? 1 + storage->is_written : 0);
}

static gint by_interest(gconstpointer first, gconstpointer second)
{
    const struct storage_node *a = *(void *const *)first, *b = *(void *const *)second;
    return interest(a) != interest(b) ? interest(b) - interest(a) : (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static gint by_size(gconstpointer first, gconstpointer second)
{
    const struct storage_node *a = *(void *const *)first, *b = *(void *const *)second;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static void choose_storages(const struct graph *graph)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy(graph->storages, NULL, NULL);
    g_ptr_array_sort(sorted, by_size);
    for (guint i = 0; i < sorted->len; i++)
        ((struct storage_node *)sorted->pdata[i])->is_chosen = i < GRAPH_MOST_STORAGES / 5;
    g_ptr_array_sort(sorted, by_interest);
    for (guint i = 0; i < sorted->len; i++) {
        struct storage_node *storage = sorted->pdata[i];
        storage->is_chosen |= storage->is_cited || i < GRAPH_MOST_STORAGES - GRAPH_MOST_STORAGES / 5;
    }
}

/* The most views that each storage may have, such that all together stay within the limit. */
static guint share_of_views(const struct graph *graph)
{
    for (guint share = MOST_VIEWS_OF_ONE;; share -= share / 4 + 1) {
        guint total = 0;
        for (guint i = 0; i < graph->storages->len; i++) {
            const struct storage_node *storage = graph->storages->pdata[i];
            total += storage->is_chosen ? MIN(storage->views->len, share) : 0;
        }
        if (total <= GRAPH_MOST_VIEWS || share == 1)
            return share;
    }
}

json_t *graph_json(struct graph *graph)
{
    choose_storages(graph);
    guint share = share_of_views(graph);
    uint64_t storages_left_out = graph->storages_left_out, views_left_out = graph->views_left_out + graph->view_count;
    json_t *list = json_array();
    for (guint i = 0; i < graph->storages->len; i++) {
        const struct storage_node *storage = graph->storages->pdata[i];
        storages_left_out += !storage->is_chosen;
        if (!storage->is_chosen)
            continue;
        g_autoptr(GPtrArray) views = choose_views(storage, share);
        views_left_out -= views->len;
        json_array_append_new(list, storage_json(storage, views));
    }
    return json_pack("{so sI sI}", "storages", list, "storages_left_out", (json_int_t)storages_left_out,
                     "views_left_out", (json_int_t)views_left_out);
}
