/*
 * Pointers by a 64-bit key, in one array with linear probing and no lock. Each event looks up, adds and removes several
 * keys. A GHashTable would take two fifths of the analyzer's time for that, and the chains of uthash a quarter.
 */
#pragma once

#include <stdbool.h>

#include "core/support/address_slot.h"

struct word_slot {
    uint64_t key;
    void *value; /* NULL if the slot is free */
};

/* A zeroed one is empty. At least half of its slots are free. */
struct word_map {
    struct word_slot *slots;
    size_t count, capacity;
    int bits; /* of the capacity */
};

/* The slot that has the key, or else the free one that would take it. The map must have slots. */
static inline struct word_slot *word_map_probe(const struct word_map *map, uint64_t key)
{
    size_t at = address_slot((const void *)key, map->bits);
    while (map->slots[at].key != key && map->slots[at].value)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

/* NULL if there is none. */
static inline void *word_map_find(const struct word_map *map, uint64_t key)
{
    return map->count ? word_map_probe(map, key)->value : NULL;
}

/* `value` must not be NULL. False if there is no memory. */
bool word_map_set(struct word_map *map, uint64_t key, void *value);

/* Returns what had the key, or NULL. */
void *word_map_remove(struct word_map *map, uint64_t key);

/* Leaves it empty. The values are the caller's to free. */
void word_map_clear(struct word_map *map);
