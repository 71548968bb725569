#include "analyzer/model/slots.h"

#include <glib.h>
#include <string.h>

void *slot_ensure(struct slot **slots, const struct slot_type *type)
{
    struct slot *slot = slot_find(*slots, type);
    if (!slot) {
        /* calloc() would miss the allocator's fast path. */
        slot = memset(g_malloc(type->size), 0, type->size);
        *slot = (struct slot){type, *slots};
        *slots = slot;
    }
    return slot;
}

void slot_remove(struct slot **slots, const struct slot_type *type)
{
    while (*slots && (*slots)->type != type)
        slots = &(*slots)->next;
    struct slot *slot = *slots;
    if (!slot)
        return;
    *slots = slot->next;
    if (type->clear)
        type->clear(slot);
    g_free(slot);
}
