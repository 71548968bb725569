/* The memory of views and storages, which lasts until nothing refers to them. Their lives are in their own files. */
#include "analyzer/model/model.h"
#include "analyzer/model/spares.h"

static struct spares spare_storages, spare_views;

struct storage *storage_allocate(void)
{
    return spares_take(&spare_storages, sizeof(struct storage));
}

struct view *view_allocate(void)
{
    return spares_take(&spare_views, sizeof(struct view));
}

void storage_unref(struct storage *storage)
{
    if (--storage->references)
        return;
    slots_clear(&storage->slots);
    g_clear_pointer(&storage->lost_at, g_free);
    spares_return(&spare_storages, storage);
}

OUT_OF_LINE void view_free(struct view *view)
{
    slots_clear(&view->slots);
    view_unref(view->parent);
    shape_unref(view->shape);
    storage_unref(view->storage);
    spares_return(&spare_views, view);
}
