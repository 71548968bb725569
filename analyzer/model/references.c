/* Frees views and storages once nothing refers to them. Their release by the program is in views.c and storages.c. */
#include "analyzer/model/model.h"

void storage_unref(struct storage *storage)
{
    if (--storage->references)
        return;
    slots_clear(&storage->slots);
    g_free(storage->lost_at);
    g_free(storage);
}

void view_free(struct view *view)
{
    slots_clear(&view->slots);
    view_unref(view->parent);
    shape_unref(view->shape);
    storage_unref(view->storage);
    g_free(view);
}
