/*
 * A table of objects by a 64-bit id, for the look-ups that every event makes. Unlike a GHashTable it is inlined, reads
 * one cache line for most look-ups, and leaves no tombstones however many objects come and go. A zeroed one is empty.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

struct id_slot {
    uint64_t id;
    void *value; /* NULL if the slot is free */
};

/* An id lies in its home slot or after it, with no free slot between. */
struct id_table {
    struct id_slot *slots;
    size_t count, mask;
};

static inline size_t id_table_home(const struct id_table *table, uint64_t id)
{
    return (id * 0x9e3779b97f4a7c15U) >> __builtin_clzll(table->mask);
}

/* The id's slot, or the free one where it would go. The table must have slots. */
static inline struct id_slot *id_table_slot(const struct id_table *table, uint64_t id)
{
    size_t index = id_table_home(table, id);
    while (table->slots[index].value && table->slots[index].id != id)
        index = (index + 1) & table->mask;
    return &table->slots[index];
}

/* NULL if there is none. */
static inline void *id_table_find(const struct id_table *table, uint64_t id)
{
    return table->slots ? id_table_slot(table, id)->value : NULL;
}

/* `value` must not be NULL. Both return what had the id before, or NULL. */
void *id_table_set(struct id_table *table, uint64_t id, void *value);
void *id_table_remove(struct id_table *table, uint64_t id);

/* Empties the table, and returns what it held, in no particular order. */
GPtrArray *id_table_take_all(struct id_table *table);

/* `free_value` may be NULL. */
void id_table_clear(struct id_table *table, GDestroyNotify free_value);
