#include "core/support/address_map.h"

#include <utlist.h>

void *address_map_add(struct address_map *map, const void *address, size_t size)
{
    struct address_entry *entry = address_map_find(map, address);
    if (entry)
        return entry;
    entry = map->spare = map->spare ? map->spare : calloc(1, size);
    if (!entry || !word_map_set(&map->by_address, (uintptr_t)address, entry))
        return NULL;
    map->spare = entry->next;
    memset(entry + 1, 0, size - sizeof *entry);
    entry->address = address;
    DL_APPEND(map->entries, entry);
    return entry;
}

void address_map_remove(struct address_map *map, struct address_entry *entry)
{
    word_map_remove(&map->by_address, (uintptr_t)entry->address);
    DL_DELETE(map->entries, entry);
    LL_PREPEND(map->spare, entry);
}
