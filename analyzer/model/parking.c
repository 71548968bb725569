#include "analyzer/model/parking.h"

#include "analyzer/model/alias_sets.h"

enum { FEW_STORAGES = 1 << 15, IDLE_OPERATIONS = 1 << 14, MOST_REFUSALS = 256 };

/* All that a storage, its alias set and its view hold, that cannot be told from the rest. */
struct parked {
    uint64_t view_id, storage_id;
    struct index_entry entry;
    struct shape *shape; /* a reference */
    struct moment origin;
    struct storage_node *storage_node;
    struct view_node *view_node;
    uint64_t last_read, first_write, last_write;
    uint16_t device;
    uint8_t flags, kind, result_number;
    bool has_escaped;
};

/* Both tables are sets of struct parked, which takes a sixth of the room of an id_table. */
struct parking {
    GHashTable *by_view, *by_storage;
    struct footprint_index index;
};

static guint hash_storage_id(gconstpointer parked)
{
    return g_int64_hash(&((const struct parked *)parked)->storage_id);
}

static gboolean storage_ids_equal(gconstpointer a, gconstpointer b)
{
    return ((const struct parked *)a)->storage_id == ((const struct parked *)b)->storage_id;
}

static bool can_be_parked(const struct process *process, const struct storage *storage)
{
    const struct alias_set *set = storage->aliases;
    if (storage->last_seen + IDLE_OPERATIONS > process->time || storage->views.length != 1 ||
        storage->references != 2 || storage->slots || storage->loss != LOSS_NONE || storage->flags & STORAGE_BORROWED ||
        storage->views_are_indexed || !set || set->storages.length != 1 || set->slots || set->watchpoints)
        return false;
    const struct view *view = storage->views.head->data;
    /* Its own last write is let go: with no other view, no rule has a use for it. */
    unsigned own_writes = set->writes.count && set->writes.entries->view == view;
    return set->writes.count == own_writes && view->references == 1 + own_writes && !view->slots && !view->parent &&
           !view->offset && !view->label && !view->variable && !view->is_unnamed && !view->is_saved &&
           view->origin.time == storage->origin.time && view->origin.op == storage->origin.op;
}

static void park(struct process *process, struct storage *storage)
{
    if (!process->parking) {
        process->parking = g_new0(struct parking, 1);
        process->parking->by_view = g_hash_table_new(g_int64_hash, g_int64_equal);
        process->parking->by_storage = g_hash_table_new(hash_storage_id, storage_ids_equal);
    }
    struct view *view = storage->views.head->data;
    struct parked *parked = g_new(struct parked, 1);
    *parked = (struct parked){
        .view_id = view->id,
        .storage_id = storage->id,
        .entry.region.span = {storage->data, storage->data + storage->bytes},
        .shape = shape_ref(view->shape),
        .origin = view->origin,
        .storage_node = storage->node,
        .view_node = view->node,
        .last_read = storage->last_read,
        .first_write = storage->aliases->first_write,
        .last_write = storage->aliases->last_write,
        .device = storage->device,
        .flags = storage->flags,
        .kind = view->kind,
        .result_number = view->result_number,
        .has_escaped = storage->has_escaped,
    };
    g_hash_table_add(process->parking->by_view, parked);
    g_hash_table_add(process->parking->by_storage, parked);
    index_add(&process->parking->index, &parked->entry);

    alias_set_leave(process, storage);
    view_unref(id_table_remove(&process->views, view->id));
    storage_unref(storage);
}

void park_idle_storages(struct process *process)
{
    for (int refusals = 0; refusals < MOST_REFUSALS && id_table_count(&process->storages) > FEW_STORAGES;) {
        struct storage *storage = id_table_oldest(&process->storages);
        id_table_remove(&process->storages, storage->id);
        if (can_be_parked(process, storage)) {
            park(process, storage);
        } else {
            id_table_set(&process->storages, storage->id, storage);
            refusals++;
        }
    }
}

size_t parked_count(const struct process *process)
{
    return process->parking ? g_hash_table_size(process->parking->by_view) : 0;
}

/* Frees `parked`, which is in no table any more. */
static struct view *unpack(struct process *process, struct parked *parked)
{
    struct storage *storage = storage_allocate();
    *storage = (struct storage){
        .id = parked->storage_id,
        .data = parked->entry.region.span.begin,
        .bytes = parked->entry.region.span.end - parked->entry.region.span.begin,
        .references = 2,
        .flags = parked->flags,
        .device = parked->device,
        .is_live = true,
        .has_escaped = parked->has_escaped,
        .origin = parked->origin,
        .last_seen = MAX(parked->origin.time, MAX(parked->last_read, parked->last_write)),
        .last_read = parked->last_read,
        .reachable_bytes = parked->shape->bytes,
        .reachable_since = parked->origin.time,
        .node = parked->storage_node,
    };
    struct view *view = view_allocate();
    *view = (struct view){
        .references = 1,
        .kind = parked->kind,
        .result_number = parked->result_number,
        .is_live = true,
        .was_written = parked->last_write,
        .id = parked->view_id,
        .storage = storage,
        .shape = parked->shape,
        .origin = parked->origin,
        .last_read = parked->last_read,
        .storage_link = {view},
        .node = parked->view_node,
    };
    g_queue_push_tail_link(&storage->views, &view->storage_link);
    alias_set_join(process, storage, false);
    storage->aliases->first_write = parked->first_write;
    storage->aliases->last_write = storage->aliases->writes.complete_since = parked->last_write;
    id_table_set(&process->storages, storage->id, storage);
    id_table_set(&process->views, view->id, view);
    index_remove(&process->parking->index, &parked->entry);
    g_free(parked);
    return view;
}

static struct view *unpark(struct process *process, struct parked *parked)
{
    if (!parked)
        return NULL;
    g_hash_table_remove(process->parking->by_view, parked);
    g_hash_table_remove(process->parking->by_storage, parked);
    return unpack(process, parked);
}

struct view *unpark_view(struct process *process, uint64_t id)
{
    return unpark(process, g_hash_table_lookup(process->parking->by_view, &id));
}

struct storage *unpark_storage(struct process *process, uint64_t id)
{
    struct view *view =
        unpark(process, g_hash_table_lookup(process->parking->by_storage, &(struct parked){.storage_id = id}));
    return view ? view->storage : NULL;
}

void unpark_meeting(struct process *process, struct ss_span span)
{
    if (!process->parking)
        return;
    index_find_meeting(&process->parking->index, (struct region){span}, process->found);
    for (guint i = 0; i < process->found->len; i++)
        unpark(process, CONTAINER_OF(process->found->pdata[i], struct parked, entry));
}

void unpark_all(struct process *process, void (*release)(struct process *process, struct view *view))
{
    if (!process->parking)
        return;
    g_hash_table_remove_all(process->parking->by_storage);
    GHashTableIter all;
    g_hash_table_iter_init(&all, process->parking->by_view);
    for (gpointer parked; g_hash_table_iter_next(&all, &parked, NULL);) {
        g_hash_table_iter_remove(&all);
        release(process, unpack(process, parked));
    }
    g_hash_table_destroy(process->parking->by_view);
    g_hash_table_destroy(process->parking->by_storage);
    g_clear_pointer(&process->parking, g_free);
}
