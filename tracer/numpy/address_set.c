#include "tracer/numpy/address_set.h"

#include <stdlib.h>

enum { FIRST_BITS = 8 };

static size_t capacity(const struct address_set *set)
{
    return set->slots ? (size_t)1 << set->bits : 0;
}

static bool grow(struct address_set *set)
{
    struct address_set larger = {NULL, set->count, set->slots ? set->bits + 1 : FIRST_BITS};
    larger.slots = (const void **)calloc((size_t)1 << larger.bits, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t slot = 0; slot < capacity(set); slot++)
        if (set->slots[slot])
            larger.slots[address_set_find(&larger, set->slots[slot])] = set->slots[slot];
    free((void *)set->slots);
    *set = larger;
    return true;
}

bool address_set_add(struct address_set *set, const void *address)
{
    if (2 * set->count >= capacity(set) && !grow(set))
        return false;
    const void **slot = &set->slots[address_set_find(set, address)];
    set->count += !*slot;
    *slot = address;
    return true;
}

bool address_set_remove(struct address_set *set, const void *address)
{
    if (!address_set_has(set, address))
        return false;
    size_t gap = address_set_find(set, address), mask = capacity(set) - 1;
    /* Those that follow move up into the gap, unless that would put them before their own slot. */
    for (size_t next = (gap + 1) & mask; set->slots[next]; next = (next + 1) & mask) {
        if (((next - address_slot(set->slots[next], set->bits)) & mask) >= ((next - gap) & mask)) {
            set->slots[gap] = set->slots[next];
            gap = next;
        }
    }
    set->slots[gap] = NULL;
    set->count--;
    return true;
}
