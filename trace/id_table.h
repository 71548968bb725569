/* Objects by a 64-bit id, for code that ends the program if there is no memory. */
#pragma once

#include <glib.h>

#include "core/support/word_map.h"

/* A zeroed one is empty. */
struct id_table {
    struct word_map map;
};

/* NULL if there is none. */
static inline void *id_table_find(const struct id_table *table, uint64_t id)
{
    return word_map_find(&table->map, id);
}

static inline size_t id_table_count(const struct id_table *table)
{
    return table->map.count;
}

/* `value` must not be NULL. */
void id_table_set(struct id_table *table, uint64_t id, void *value);

/* Returns what had the id, or NULL. */
static inline void *id_table_remove(struct id_table *table, uint64_t id)
{
    return word_map_remove(&table->map, id);
}

/* What it holds, in an order that follows from the ids. Where they are addresses, it differs from run to run. */
GPtrArray *id_table_values(const struct id_table *table);

/* Empties the table, and returns what it held. */
GPtrArray *id_table_take_all(struct id_table *table);

/* `free_value` may be NULL. */
void id_table_clear(struct id_table *table, GDestroyNotify free_value);
