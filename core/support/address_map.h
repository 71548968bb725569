/* Entries of one size, by address, with no lock. An entry never moves. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "core/support/word_map.h"

/* Begins each entry. */
struct address_entry {
    const void *address;
    struct address_entry *prev, *next;
};

/* A zeroed one is empty. */
struct address_map {
    struct word_map by_address;
    struct address_entry *entries; /* oldest first */
    struct address_entry *spare;   /* removed ones, linked by `next`: objects come and go too fast for malloc */
};

/* The entry, or NULL. */
static inline void *address_map_find(const struct address_map *map, const void *address)
{
    return word_map_find(&map->by_address, (uintptr_t)address);
}

/* The entry, made of `size` zeroed bytes if there was none. NULL if there is no memory. */
void *address_map_add(struct address_map *map, const void *address, size_t size);

/* The entry stays readable until the next is added. */
void address_map_remove(struct address_map *map, struct address_entry *entry);
