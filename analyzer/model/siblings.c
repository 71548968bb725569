#include "analyzer/model/siblings.h"

enum { MOST_SCANNED_VIEWS = 32 };

struct sibling {
    struct index_entry entry;
    struct view *view;
};

struct siblings {
    struct footprint_index index;
    struct id_table by_view;
};

/* From the start of the storage, which may move. */
static struct region region_of(const struct view *view)
{
    struct region region = view_region(view);
    region.span = (struct ss_span){region.span.begin - view->storage->data, region.span.end - view->storage->data};
    return region;
}

static struct siblings *siblings_of(const struct process *process, const struct view *view)
{
    return id_table_find(&process->siblings, (uintptr_t)view->storage);
}

void siblings_add(struct process *process, struct view *view)
{
    struct siblings *siblings = siblings_of(process, view);
    struct sibling *sibling = g_new(struct sibling, 1);
    *sibling = (struct sibling){{region_of(view)}, view};
    index_add(&siblings->index, &sibling->entry);
    id_table_set(&siblings->by_view, (uintptr_t)view, sibling);
}

void siblings_remove(struct process *process, const struct view *view)
{
    struct siblings *siblings = siblings_of(process, view);
    g_autofree struct sibling *sibling = id_table_remove(&siblings->by_view, (uintptr_t)view);
    index_remove(&siblings->index, &sibling->entry);
    if (id_table_count(&siblings->by_view))
        return;
    id_table_clear(&siblings->by_view, NULL);
    g_free(id_table_remove(&process->siblings, (uintptr_t)view->storage));
    view->storage->views_are_indexed = false;
}

void siblings_find(struct process *process, const struct view *view, GPtrArray *found)
{
    struct storage *storage = view->storage;
    if (storage->views.length <= MOST_SCANNED_VIEWS) {
        g_ptr_array_set_size(found, 0);
        for (const GList *link = storage->views.head; link; link = link->next)
            g_ptr_array_add(found, link->data);
        return;
    }
    if (!storage->views_are_indexed) {
        storage->views_are_indexed = true;
        id_table_set(&process->siblings, (uintptr_t)storage, g_new0(struct siblings, 1));
        for (const GList *link = storage->views.head; link; link = link->next)
            siblings_add(process, link->data);
    }
    index_find_meeting(&siblings_of(process, view)->index, region_of(view), found);
    for (guint i = 0; i < found->len; i++)
        found->pdata[i] = CONTAINER_OF(found->pdata[i], struct sibling, entry)->view;
}
