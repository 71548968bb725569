/* The life of a view: first sight, its place among its relatives, and release. */
#include <string.h>

#include "analyzer/analysis.h"
#include "analyzer/geometry.h"
#include "analyzer/graph.h"
#include "analyzer/memory.h"
#include "analyzer/rules/rules.h"

/* A loop such as `x = x[1:]` must not keep every step alive. */
enum { MAX_DEPTH = 8 };

/* Far enough from the ends of int64_t that addresses, offsets and lengths can be added freely. */
static const int64_t LARGEST_ADDRESS = INT64_C(1) << 59;

static bool is_possible(const struct operand_record *record, struct ss_span *span)
{
    struct ss_layout layout = operand_layout(record);
    layout.offset = record->offset;
    return record->data < (uint64_t)LARGEST_ADDRESS && record->storage_bytes < (uint64_t)LARGEST_ADDRESS &&
           ss_layout_span(&layout, span) && span->begin > -LARGEST_ADDRESS && span->end < LARGEST_ADDRESS;
}

static bool has_layout(const struct view *view, const struct operand_record *record)
{
    if (view->layout.offset != record->offset || view->layout.itemsize != record->itemsize ||
        view->layout.rank != record->rank || view->kind != record->kind)
        return false;
    int64_t difference = 0;
    for (int i = 0; i < 2 * record->rank; i++)
        difference |= view->dims[i] ^ record->dims[i];
    return !difference;
}

static struct view *view_create(const struct operand_record *record, struct ss_span span, struct storage *storage,
                                const struct moment *at)
{
    size_t dims_bytes = 2 * sizeof(int64_t) * record->rank;
    /* Plain memory was described from a start of its own. */
    int64_t shift = record->storage ? 0 : (int64_t)record->data - storage->data;
    struct view *view = g_malloc(sizeof *view + dims_bytes);
    *view = (struct view){
        .references = 1,
        .kind = record->kind,
        .id = record->use & USE_CUT_FROM_VIEW ? 0 : record->view,
        .storage = storage,
        .origin = *at,
        .result_number = record->item ? record->item - 1 : record->parameter,
        .last_touched = at->time,
        .span = {span.begin + shift, span.end + shift},
        .layout = {record->offset + shift, record->itemsize, record->rank, view->dims, view->dims + record->rank},
    };
    memcpy(view->dims, record->dims, dims_bytes);
    view->bytes = layout_bytes(&view->layout, span);
    storage->references++;
    return view;
}

void view_free(struct view *view)
{
    view_unref(view->parent);
    storage_unref(view->storage);
    g_free(view);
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

static void change_reach(const struct process *process, const struct view *view, int64_t bytes)
{
    graph_reach_ends(process, view->storage);
    view->storage->reachable_bytes += bytes;
}

static void enter(struct process *process, struct view *view)
{
    view->is_live = true;
    view->storage_link = (GList){view_ref(view)};
    g_queue_push_tail_link(&view->storage->views, &view->storage_link);
    id_table_add(&process->views, &view->entry, view->id);
    process->view_count++;
    change_reach(process, view, view->bytes);
    rules_reach_changed(process, view->storage);
}

void view_lose_name(struct process *process, struct view *view)
{
    if (!view->is_unnamed)
        change_reach(process, view, -view->bytes);
    view->is_unnamed = true;
    rules_reach_changed(process, view->storage);
}

void view_release(struct process *process, struct view *view)
{
    id_table_remove(&process->views, &view->entry);
    g_queue_unlink(&view->storage->views, &view->storage_link);
    view->is_live = false;
    view->storage->kept_views -= view->is_kept;
    if (view->watch)
        memory_unwatch(view->watch);
    view_lose_name(process, view);
    graph_view_released(process, view);
    view_unref(view);
}

/* A result that an operation returns is named after it, unless it only hands back what it was given. */
static void claim_result(struct process *process, struct view *view, const struct operation *operation)
{
    struct storage *storage = view->storage;
    view->origin = operation->at;
    view->last_touched = operation->at.time;
    if (!view->parent && !storage->origin.op && !storage->node && storage->origin.time >= operation->at.time)
        storage->origin = operation->at;
    graph_view_born(process, view);
    rules_view_born(operation, view);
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
    view->storage->loss.when = predecessor->storage->loss.when;
}

/* `known` is NULL, or has the id that the record gives. */
static struct view *see_new_view(struct process *process, const struct operand_record *record, const struct moment *at,
                                 const struct operation *operation, struct view *known)
{
    struct ss_span span;
    if (!is_possible(record, &span))
        return NULL;
    struct storage *storage = storage_see(process, record, at);
    struct view *view = view_create(record, span, storage, at);
    bool is_result = record->use & STRIDESCOPE_RESULT && operation;
    view->origin.op = NULL;
    if (record->use & USE_CUT_FROM_VIEW && known && known->storage == storage)
        set_parent(view, known);
    else
        set_parent(view, is_result ? source_of_result(operation, storage) : guess_parent(view, operation));

    if (known && record->storage_flags & STORAGE_GONE && known->storage != storage && known->storage->loss.when.site)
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
    struct view *view = record->view ? process_view(process, record->view) : NULL;
    if (!view || record->use & USE_CUT_FROM_VIEW || !is_same_view(view, record))
        return see_new_view(process, record, at, operation, view);
    if (record->data >= (uint64_t)LARGEST_ADDRESS || record->storage_bytes >= (uint64_t)LARGEST_ADDRESS)
        return NULL;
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

const char *dtype_name(uint8_t kind, int64_t itemsize)
{
    static const char *const kinds[] = {"bits", "bool", "int", "uint", "float", "bfloat", "complex"};
    if (kind == STRIDESCOPE_BOOL)
        return "bool";
    g_autofree char *name =
        g_strdup_printf("%s%" G_GINT64_FORMAT, kinds[kind < G_N_ELEMENTS(kinds) ? kind : 0], itemsize * 8);
    return g_intern_string(name);
}
