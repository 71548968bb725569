/* What a host remembers about a few of its objects, by address. Any thread may use it, also across a fork. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "core/support/address_map.h"
#include "core/support/hot_paths.h"

enum { ADDRESS_FILTER_BITS = 14 };

/* A zeroed one is empty. */
struct address_table {
    struct address_map map;
    _Atomic size_t count; /* an empty table costs no look at the filter, which is seldom in the cache */
    /* Counts the entries by a hash of their address, so that most other objects are passed over without the lock. */
    _Atomic uint32_t filter[1 << ADDRESS_FILTER_BITS];
};

/* Adds a copy of the entry of `size` bytes, unless its address has one already or there is no memory. */
OUT_OF_LINE void address_table_add(struct address_table *table, const struct address_entry *entry, size_t size);

/* Each tensor that ends is looked up in several tables, and in most programs all of them are empty. */
extern _Atomic size_t address_table_entries;
OUT_OF_LINE void *address_table_search(struct address_table *table, const void *address);
OUT_OF_LINE void address_table_delete(struct address_table *table, const void *address);

static inline void address_table_remove(struct address_table *table, const void *address)
{
    if (atomic_load_explicit(&address_table_entries, memory_order_relaxed))
        address_table_delete(table, address);
}

/* The entry, or NULL. If there is one, all tables stay locked until address_table_unlock(). */
static inline void *address_table_lock(struct address_table *table, const void *address)
{
    return atomic_load_explicit(&address_table_entries, memory_order_relaxed) ? address_table_search(table, address)
                                                                              : NULL;
}

void address_table_unlock(void);

/* For a fork, which must not copy a table that is half changed. */
void address_table_lock_all(void);

static inline bool address_table_contains(struct address_table *table, const void *address)
{
    if (!address_table_lock(table, address))
        return false;
    address_table_unlock();
    return true;
}
