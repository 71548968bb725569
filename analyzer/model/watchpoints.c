#include "analyzer/model/watchpoints.h"

#include "analyzer/model/alias_sets.h"
#include "analyzer/model/geometry.h"

enum { MOST_SEARCHED = 256 };

/* The watchpoints of one type in one alias set. */
struct watchpoint_list {
    const struct watchpoint_type *type;
    struct watchpoint_list *next;
    GQueue all;
    struct footprint_index index; /* those that are not paused */
};

static struct watchpoint_list *list_of(const struct alias_set *set, const struct watchpoint_type *type)
{
    struct watchpoint_list *list = set ? set->watchpoints : NULL;
    while (list && list->type != type)
        list = list->next;
    return list;
}

static void attach(struct alias_set *set, struct watchpoint *watchpoint, const struct watchpoint_type *type)
{
    struct watchpoint_list *list = list_of(set, type);
    if (!list) {
        list = g_new(struct watchpoint_list, 1);
        *list = (struct watchpoint_list){type, set->watchpoints};
        set->watchpoints = list;
    }
    watchpoint->list = list;
    watchpoint->entry.region = view_region(watchpoint->view);
    watchpoint->link = (GList){watchpoint};
    g_queue_push_tail_link(&list->all, &watchpoint->link);
    watchpoint->is_paused = true;
    watchpoint_resume(watchpoint);
}

static struct watchpoint *detach(struct watchpoint *watchpoint)
{
    watchpoint_pause(watchpoint);
    g_queue_unlink(&watchpoint->list->all, &watchpoint->link);
    return watchpoint;
}

void watchpoint_add(struct watchpoint *watchpoint, const struct watchpoint_type *type, struct view *view)
{
    *watchpoint = (struct watchpoint){.view = view_ref(view)};
    attach(view->storage->aliases, watchpoint, type);
}

void watchpoint_remove(struct watchpoint *watchpoint)
{
    view_unref(detach(watchpoint)->view);
}

void watchpoint_pause(struct watchpoint *watchpoint)
{
    if (!watchpoint->is_paused)
        index_remove(&watchpoint->list->index, &watchpoint->entry);
    watchpoint->is_paused = true;
}

void watchpoint_resume(struct watchpoint *watchpoint)
{
    if (watchpoint->is_paused)
        index_add(&watchpoint->list->index, &watchpoint->entry);
    watchpoint->is_paused = false;
}

struct visit {
    const struct operation *operation;
    const struct access *written;
    struct watchpoint_list *list;
};

static void visit_region(const struct visit *visit, struct region region)
{
    struct process *process = visit->operation->process;
    index_find_meeting(&visit->list->index, region, process->found);
    for (guint i = 0; i < process->found->len; i++) {
        struct watchpoint *watchpoint = CONTAINER_OF(process->found->pdata[i], struct watchpoint, entry);
        if (watchpoint->found_for == process->write_count)
            continue;
        watchpoint->found_for = process->write_count;
        visit->list->type->on_write(watchpoint, visit->operation, visit->written);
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

void watchpoints_notify(const struct operation *operation, const struct access *written)
{
    struct region whole = view_region(written->view);
    for (struct watchpoint_list *list = written->view->storage->aliases->watchpoints; list; list = list->next) {
        struct visit visit = {operation, written, list};
        if (written->selection && piece_count(written->selection) < list->all.length)
            for_each_piece(written, visit_piece, &visit);
        else if (access_is_inexact(written)) /* it is certain to hit only a view that covers it, last byte included */
            visit_region(&visit, (struct region){{whole.span.end - 1, whole.span.end}});
        else
            visit_region(&visit, whole);
    }
}

bool watchpoints_may_meet(struct process *process, const struct watchpoint_type *type, const struct view *view)
{
    struct watchpoint_list *list = list_of(view->storage->aliases, type);
    if (!list || list->all.length > MOST_SEARCHED)
        return list;
    index_find_meeting(&list->index, view_region(view), process->found);
    for (guint i = 0; i < process->found->len; i++)
        if (views_meet(view, CONTAINER_OF(process->found->pdata[i], struct watchpoint, entry)->view, NULL) !=
            SS_DISJOINT)
            return true;
    return false;
}

struct watchpoint *watchpoints_find(struct process *process, const struct watchpoint_type *type,
                                    const struct view *view)
{
    struct watchpoint_list *list = list_of(view->storage->aliases, type);
    if (!list)
        return NULL;
    index_find_equal(&list->index, view_region(view), process->found);
    for (guint i = 0; i < process->found->len; i++) {
        struct watchpoint *watchpoint = CONTAINER_OF(process->found->pdata[i], struct watchpoint, entry);
        if (views_are_identical(watchpoint->view, view))
            return watchpoint;
    }
    return NULL;
}

/* An evicted watchpoint needs its type after its list has gone. */
struct evicted {
    struct watchpoint *watchpoint;
    const struct watchpoint_type *type;
};

GSList *watchpoints_evict(const struct storage *storage)
{
    GSList *all = NULL;
    for (struct watchpoint_list *list = storage->aliases ? storage->aliases->watchpoints : NULL; list;
         list = list->next) {
        for (GList *link = list->all.head, *next; link; link = next) {
            struct watchpoint *watchpoint = link->data;
            next = link->next;
            if (watchpoint->view->storage != storage)
                continue;
            struct evicted evicted = {watchpoint, list->type};
            if (list->type->follows_moves) {
                detach(watchpoint);
                all = g_slist_prepend(all, g_memdup2(&evicted, sizeof evicted));
            } else {
                list->type->on_end(watchpoint);
            }
        }
    }
    return all;
}

void watchpoints_adopt(struct alias_set *set, GSList *evicted)
{
    for (; evicted; evicted = g_slist_delete_link(evicted, evicted)) {
        g_autofree struct evicted *each = evicted->data;
        attach(set, each->watchpoint, each->type);
    }
}

void watchpoints_merge(struct alias_set *set, struct alias_set *other)
{
    for (const struct watchpoint_list *list = other->watchpoints; list; list = list->next)
        while (list->all.head)
            attach(set, detach(list->all.head->data), list->type);
}

void watchpoints_clear(struct alias_set *set)
{
    for (struct watchpoint_list *list; (list = set->watchpoints); g_free(list)) {
        while (list->all.head)
            list->type->on_end(list->all.head->data);
        set->watchpoints = list->next;
    }
}
