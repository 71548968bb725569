/* A set of objects' addresses, guarded by the GIL. It is asked about every array that ends, so it is kept flat. */
#pragma once

#include "tracer/definitions.h"

struct address_set {
    const void **slots;
    size_t count;
    int bits;
};

/* The slot that holds `address`, or the empty one where it would go. The set must have slots. */
static inline size_t address_set_find(const struct address_set *set, const void *address)
{
    size_t slot = address_slot(address, set->bits);
    while (set->slots[slot] && set->slots[slot] != address)
        slot = (slot + 1) & (((size_t)1 << set->bits) - 1);
    return slot;
}

static inline bool address_set_has(const struct address_set *set, const void *address)
{
    return set->count && set->slots[address_set_find(set, address)];
}

/* False if there is no memory. */
bool address_set_add(struct address_set *set, const void *address);

/* Returns whether it was there. */
bool address_set_remove(struct address_set *set, const void *address);
