#include "tracer/address_map.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

static size_t capacity(const struct address_map *map)
{
    return map->slots ? map->last_slot + 1 : 0;
}

static bool grow(struct address_map *map, size_t entry_size)
{
    size_t slot_count = map->slots ? 2 * capacity(map) : FIRST_CAPACITY;
    struct address_map larger = {calloc(slot_count, entry_size), map->count, entry_size, slot_count - 1};
    if (!larger.slots)
        return false;
    for (size_t slot = 0; slot < capacity(map); slot++) {
        const struct address_entry *entry = address_map_slot(map, slot);
        if (entry->address)
            memcpy(address_map_probe(&larger, entry->address), entry, entry_size);
    }
    free(map->slots);
    *map = larger;
    return true;
}

void *address_map_add(struct address_map *map, const void *address, size_t size)
{
    if (2 * map->count >= capacity(map) && !grow(map, size))
        return address_map_find(map, address);
    struct address_entry *entry = address_map_probe(map, address);
    map->count += !entry->address;
    entry->address = address;
    return entry;
}

void address_map_remove(struct address_map *map, struct address_entry *entry)
{
    size_t gap = (size_t)((char *)entry - map->slots) / map->entry_size;
    /* Those that follow move up into the gap, unless that would put them before their own slot. */
    for (size_t next = gap + 1; (entry = address_map_slot(map, next))->address; next++) {
        if (((next - address_map_home(entry->address)) & map->last_slot) >= next - gap) {
            memcpy(address_map_slot(map, gap), entry, map->entry_size);
            gap = next;
        }
    }
    memset(address_map_slot(map, gap), 0, map->entry_size);
    map->count--;
}
