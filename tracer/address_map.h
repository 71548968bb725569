/*
 * Entries of one size, by address, with no lock. Hosts look up every operand and every object that ends, so the entries
 * lie in one flat block, where a look-up costs one cache line, and an entry costs no allocation.
 */
#pragma once

#include "tracer/definitions.h"

/* Begins each entry. */
struct address_entry {
    const void *address;
};

/* A zeroed one is empty. Adding or removing an entry may move the others. */
struct address_map {
    char *slots;
    size_t count, entry_size, last_slot;
};

static inline size_t address_map_home(const void *address)
{
    return address_slot(address, 32);
}

static inline struct address_entry *address_map_slot(const struct address_map *map, size_t slot)
{
    return (struct address_entry *)(map->slots + (slot & map->last_slot) * map->entry_size);
}

/* The entry of `address`, or the empty one where it would go. The map must have slots. */
static inline struct address_entry *address_map_probe(const struct address_map *map, const void *address)
{
    for (size_t slot = address_map_home(address);; slot++) {
        struct address_entry *entry = address_map_slot(map, slot);
        if (entry->address == address || !entry->address)
            return entry;
    }
}

/* The entry, or NULL. */
static inline void *address_map_find(const struct address_map *map, const void *address)
{
    struct address_entry *entry = map->count ? address_map_probe(map, address) : NULL;
    return entry && entry->address ? entry : NULL;
}

/* The entry, made of `size` zeroed bytes if there was none. NULL if there is no memory. */
void *address_map_add(struct address_map *map, const void *address, size_t size);

void address_map_remove(struct address_map *map, struct address_entry *entry);
