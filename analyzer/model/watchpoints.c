#include "analyzer/model/watchpoints.h"

#include "analyzer/model/alias_sets.h"
#include "analyzer/model/geometry.h"

enum { MOST_SEARCHED = 256 };

/* Made when a memory gets its first watch. */
struct watches {
    GQueue all;
    guint frozen_count;
    struct footprint_index index; /* those that are not paused */
};

static void attach(struct memory *memory, struct watch *watch)
{
    if (!memory->watches) {
        memory->watches = g_new(struct watches, 1);
        *memory->watches = (struct watches){0};
    }
    memory->watches->frozen_count += watch->is_frozen;
    watch->memory = memory;
    watch->entry.region = view_region(watch->view);
    watch->link = (GList){watch};
    g_queue_push_tail_link(&memory->watches->all, &watch->link);
    watch->is_paused = true;
    watch_resume(watch);
}

static struct watch *detach(struct watch *watch)
{
    watch_pause(watch);
    watch->memory->watches->frozen_count -= watch->is_frozen;
    g_queue_unlink(&watch->memory->watches->all, &watch->link);
    return watch;
}

struct watch *memory_watch(struct view *view, const struct moment *since, bool is_frozen)
{
    struct watch *watch = g_new(struct watch, 1);
    *watch = (struct watch){.view = view_ref(view), .since = *since, .is_frozen = is_frozen};
    attach(view->storage->memory, watch);
    return watch;
}

void memory_unwatch(struct watch *watch)
{
    detach(watch);
    if (watch->view->watch == watch)
        watch->view->watch = NULL;
    deed_clear(&watch->latest.write);
    deed_clear(&watch->last_change.write);
    g_clear_pointer(&watch->contents, g_array_unref);
    view_unref(watch->view);
    g_free(watch);
}

void watch_pause(struct watch *watch)
{
    if (!watch->is_paused)
        index_remove(&watch->memory->watches->index, &watch->entry);
    watch->is_paused = true;
}

void watch_resume(struct watch *watch)
{
    if (watch->is_paused)
        index_add(&watch->memory->watches->index, &watch->entry);
    watch->is_paused = false;
}

struct visit {
    const struct operation *operation;
    const struct access *written;
    void (*call)(const struct operation *operation, const struct access *written, struct watch *watch);
};

static void visit_region(const struct visit *visit, struct region region)
{
    struct process *process = visit->operation->process;
    index_find_meeting(&visit->written->view->storage->memory->watches->index, region, process->found);
    for (guint i = 0; i < process->found->len; i++) {
        struct watch *watch = CONTAINER_OF(process->found->pdata[i], struct watch, entry);
        if (watch->found_for != process->write_count)
            visit->call(visit->operation, visit->written, watch);
        watch->found_for = process->write_count;
    }
}

static enum ss_verdict visit_piece(const struct ss_layout *piece, void *visit)
{
    struct region region = {.layout = piece};
    if (!ss_layout_span(piece, &region.span))
        return SS_UNDECIDED;
    visit_region(visit, region);
    return SS_DISJOINT;
}

void watches_visit(const struct operation *operation, const struct access *written,
                   void (*visit)(const struct operation *operation, const struct access *written, struct watch *watch))
{
    const struct watches *watches = written->view->storage->memory->watches;
    if (!watches)
        return;
    struct visit each = {operation, written, visit};
    struct region whole = view_region(written->view);
    if (written->selection && piece_count(written->selection) < watches->all.length)
        for_each_piece(written, visit_piece, &each);
    else if (access_is_vague(written)) /* it surely meets only what covers it, and so holds its last byte */
        visit_region(&each, (struct region){{whole.span.end - 1, whole.span.end}});
    else
        visit_region(&each, whole);
}

bool watches_may_meet_frozen(struct process *process, const struct view *view)
{
    struct watches *watches = view->storage->memory->watches;
    if (!watches || !watches->frozen_count)
        return false;
    if (watches->all.length > MOST_SEARCHED)
        return true;
    index_find_meeting(&watches->index, view_region(view), process->found);
    for (guint i = 0; i < process->found->len; i++) {
        const struct watch *watch = CONTAINER_OF(process->found->pdata[i], struct watch, entry);
        if (watch->is_frozen && views_meet(view, watch->view, NULL) != SS_DISJOINT)
            return true;
    }
    return false;
}

struct watch *watches_find_frozen(struct process *process, const struct view *view)
{
    const struct memory *memory = view->storage->memory;
    if (!memory || !memory->watches)
        return NULL;
    index_find_equal(&memory->watches->index, view_region(view), process->found);
    for (guint i = 0; i < process->found->len; i++) {
        struct watch *watch = CONTAINER_OF(process->found->pdata[i], struct watch, entry);
        if (watch->is_frozen && views_are_identical(watch->view, view))
            return watch;
    }
    return NULL;
}

static GList *first_link(const struct memory *memory)
{
    return memory && memory->watches ? memory->watches->all.head : NULL;
}

GSList *watches_evict(const struct storage *storage)
{
    GSList *frozen = NULL;
    for (GList *link = first_link(storage->memory), *next; link; link = next) {
        struct watch *watch = link->data;
        next = link->next;
        if (watch->view->storage == storage && watch->is_frozen)
            frozen = g_slist_prepend(frozen, detach(watch));
        else if (watch->view->storage == storage)
            memory_unwatch(watch);
    }
    return frozen;
}

void watches_adopt(struct memory *memory, GSList *evicted)
{
    for (; evicted; evicted = g_slist_delete_link(evicted, evicted))
        attach(memory, evicted->data);
}

void watches_merge(struct memory *memory, struct memory *other)
{
    for (const GList *link; (link = first_link(other));)
        attach(memory, detach(link->data));
}

void watches_clear(struct memory *memory)
{
    for (GList *link = first_link(memory), *next; link; link = next) {
        next = link->next;
        memory_unwatch(link->data);
    }
    g_clear_pointer(&memory->watches, g_free);
}
