/* The life of a view: first sight, its place among its relatives, and release. */
#include "analyzer/model/alias_sets.h"
#include "analyzer/model/observer.h"
#include "analyzer/model/siblings.h"

/* A loop such as `x = x[1:]` must not keep every step alive. */
enum { MAX_DEPTH = 8 };

/* Far enough from the ends of int64_t that addresses, offsets and lengths can be added freely. */
static const int64_t LARGEST_ADDRESS = INT64_C(1) << 59;

static bool is_in_range(int64_t value)
{
    return value > -LARGEST_ADDRESS && value < LARGEST_ADDRESS;
}

static bool storage_is_possible(const struct operand_record *record)
{
    return record->data < (uint64_t)LARGEST_ADDRESS && record->storage_bytes < (uint64_t)LARGEST_ADDRESS;
}

static bool layout_is_possible(const struct shape *shape, int64_t offset)
{
    return shape && is_in_range(offset) && is_in_range(shape->span.begin) && is_in_range(shape->span.end);
}

static bool has_layout(const struct view *view, const struct operand_record *record)
{
    return view->offset == record->offset && view->kind == record->kind &&
           shape_is(view->shape, record->itemsize, record->rank, record->dims);
}

static struct view *view_create(const struct operand_record *record, struct shape *shape, struct storage *storage,
                                const struct moment *at)
{
    /* Plain memory was described from a start of its own. */
    int64_t shift = record->storage ? 0 : (int64_t)record->data - storage->data;
    struct view *view = view_allocate();
    *view = (struct view){
        .references = 1,
        .writes_before = storage->aliases ? storage->aliases->write_count : 0,
        .kind = record->kind,
        .id = record->use & USE_CUT_FROM_VIEW ? 0 : record->view,
        .storage = storage,
        .shape = shape_ref(shape),
        .offset = record->offset + shift,
        .origin = *at,
        .result_number = (uint8_t)MIN(record->item ? record->item - 1 : record->parameter, UINT8_MAX),
    };
    storage->references++;
    return view;
}

static void set_parent(struct view *view, struct view *parent)
{
    if (!parent)
        return;
    view->parent = view_ref(parent->depth < MAX_DEPTH ? parent : parent->parent);
    view->depth = view->parent->depth + 1;
}

static struct view *source_of_result(const struct operation *operation, const struct storage *storage)
{
    /* A foreach operation has thousands of operands, and as many results whose storage no other view refers to. */
    if (storage->references <= (unsigned)storage->is_live + 1)
        return NULL;
    for (size_t i = 0; i < operation->access_count; i++)
        if (operation->accesses[i].view->storage == storage)
            return operation->accesses[i].view;
    return NULL;
}

/* A view that lasts for one operation, such as one element, is part of an operand that is only there for its layout. */
static struct view *guess_parent(const struct view *view, const struct operation *operation)
{
    const struct access *previous =
        operation && operation->access_count && !view->id ? &operation->accesses[operation->access_count - 1] : NULL;
    if (previous && !previous->use && previous->view->storage == view->storage)
        return previous->view;
    return g_queue_peek_head(&view->storage->views);
}

static void change_reach(struct process *process, struct storage *storage, int64_t bytes)
{
    int64_t before = storage->reachable_bytes;
    storage->reachable_bytes += bytes;
    NOTIFY(process, on_reach_changed, process, storage, before);
    storage->reachable_since = process->time;
}

static void enter(struct process *process, struct view *view)
{
    view->is_live = true;
    view->storage_link = (GList){view_ref(view)};
    g_queue_push_tail_link(&view->storage->views, &view->storage_link);
    id_table_set(&process->views, view->id, view);
    if (view->storage->views_are_indexed)
        siblings_add(process, view);
    process->view_count++;
    change_reach(process, view->storage, view->shape->bytes);
}

void view_lose_name(struct process *process, struct view *view)
{
    int64_t bytes = view->is_unnamed ? 0 : view->shape->bytes;
    view->is_unnamed = true;
    change_reach(process, view->storage, -bytes);
}

HOT_PATH OUT_OF_LINE void view_release(struct process *process, struct view *view)
{
    id_table_remove(&process->views, view->id);
    g_queue_unlink(&view->storage->views, &view->storage_link);
    if (view->storage->views_are_indexed)
        siblings_remove(process, view);
    view->is_live = false;
    view->storage->saved_views -= view->is_saved;
    view_lose_name(process, view);
    NOTIFY(process, on_view_released, process, view);
    slots_clear(&view->slots);
    view_unref(view);
}

/* A result that an operation returns is named after it, unless it only hands back what it was given. */
static OUT_OF_LINE void claim_result(struct process *process, struct view *view, const struct operation *operation)
{
    struct storage *storage = view->storage;
    view->origin = operation->at;
    if (!view->parent && !storage->origin.op && !storage->node && storage->origin.time >= operation->at.time)
        storage->origin = operation->at;
    NOTIFY(process, on_view_made, operation, view);
}

/* Whether a view that is known by this id is still the one described. */
static bool is_same_view(const struct view *view, const struct operand_record *record)
{
    const struct storage *storage = view->storage;
    /* Where views do not keep their storage alive, one can be used after its release. */
    bool outlives = !storage->is_live && !(storage->flags & STORAGE_COUNTED) && !(record->use & STRIDESCOPE_RESULT) &&
                    storage->data == (int64_t)record->data;
    return storage->id == record->storage && (storage->is_live || outlives) && has_layout(view, record);
}

/* A view that stayed behind when its storage moved comes back with a storage of its own. It keeps its history. */
static void inherit_move(struct view *view, const struct view *predecessor)
{
    view->origin = predecessor->origin;
    storage_set_loss(view->storage, view->storage->loss, predecessor->storage->lost_at);
}

/* `known` is NULL, or has the id that the record gives. */
static HOT_PATH OUT_OF_LINE struct view *see_new_view(struct process *process, const struct operand_record *record,
                                                      const struct moment *at, const struct operation *operation,
                                                      struct view *known)
{
    struct shape *shape = shapes_find(&process->shapes, record);
    if (!layout_is_possible(shape, record->offset))
        return NULL;
    struct storage *storage = storage_see(process, record, at);
    struct view *view = view_create(record, shape, storage, at);
    bool is_result = record->use & STRIDESCOPE_RESULT && operation;
    view->origin.op = NULL;
    if (record->use & USE_CUT_FROM_VIEW && known && known->storage == storage)
        set_parent(view, known);
    else
        set_parent(view, is_result ? source_of_result(operation, storage) : guess_parent(view, operation));

    if (known && record->storage_flags & STORAGE_GONE && known->storage != storage && known->storage->lost_at)
        inherit_move(view, known);
    if (known && view->id) {
        view->label = known->label;
        view_release(process, known);
    }
    if (view->id && record->storage)
        enter(process, view);
    if (is_result)
        claim_result(process, view, operation);
    return view;
}

struct view *view_see(struct process *process, const struct operand_record *record, const struct moment *at,
                      const struct operation *operation)
{
    if (!storage_is_possible(record))
        return NULL;
    struct view *view = process_view(process, record->view);
    if (!view || record->use & USE_CUT_FROM_VIEW || !is_same_view(view, record))
        return see_new_view(process, record, at, operation, view);
    if (view->storage->is_live)
        storage_update(process, view->storage, record, at);
    /* It was first seen inside the operation that made it. */
    if (record->use & STRIDESCOPE_RESULT && operation && !view->origin.op && !view->node &&
        view->origin.time >= at->time && !source_of_result(operation, view->storage))
        claim_result(process, view, operation);
    return view_ref(view);
}

static bool is_made_on_line(const struct view *view, struct site *site)
{
    return view->parent && (view->origin.op || !view->id) && sites_share_location(view->origin.site, site);
}

struct view *view_name_at(struct view *view, struct site *site)
{
    while (is_made_on_line(view, site))
        view = view->parent;
    return view;
}

bool view_goes_by(const struct view *view, struct site *site, const struct view *name)
{
    while (view != name && is_made_on_line(view, site))
        view = view->parent;
    return view == name;
}
