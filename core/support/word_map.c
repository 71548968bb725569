#include "core/support/word_map.h"

#include <stdlib.h>

enum { FIRST_BITS = 6 };

static __attribute__((noinline)) bool grow(struct word_map *map)
{
    int bits = map->bits ? map->bits + 1 : FIRST_BITS;
    size_t capacity = (size_t)1 << bits;
    struct word_map grown = {calloc(capacity, sizeof *map->slots), map->count, capacity, bits};
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *word_map_probe(&grown, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = grown;
    return true;
}

bool word_map_set(struct word_map *map, uint64_t key, void *value)
{
    if (2 * map->count >= map->capacity && !grow(map))
        return false;
    struct word_slot *slot = word_map_probe(map, key);
    map->count += !slot->value;
    *slot = (struct word_slot){key, value};
    return true;
}

void *word_map_remove(struct word_map *map, uint64_t key)
{
    struct word_slot *slots = map->slots, *found = map->count ? word_map_probe(map, key) : NULL;
    void *value = found ? found->value : NULL;
    if (!value)
        return NULL;
    /* A search ends at a free slot, so each key that had to pass this one moves back. */
    size_t mask = map->capacity - 1, hole = (size_t)(found - slots);
    for (size_t at = (hole + 1) & mask; slots[at].value; at = (at + 1) & mask) {
        size_t home = address_slot((const void *)slots[at].key, map->bits);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            slots[hole] = slots[at];
            hole = at;
        }
    }
    slots[hole].value = NULL;
    map->count--;
    return value;
}

void word_map_clear(struct word_map *map)
{
    free(map->slots);
    *map = (struct word_map){0};
}
