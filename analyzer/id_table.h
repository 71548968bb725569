/* A GHashTable of objects by a 64-bit id. A zeroed one is empty. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct id_table {
    GHashTable *values; /* NULL until the first is set */
};

/* NULL if there is none. */
static inline void *id_table_find(const struct id_table *table, uint64_t id)
{
    return table->values ? g_hash_table_lookup(table->values, GSIZE_TO_POINTER(id)) : NULL;
}

static inline size_t id_table_count(const struct id_table *table)
{
    return table->values ? g_hash_table_size(table->values) : 0;
}

/* `value` must not be NULL. */
void id_table_set(struct id_table *table, uint64_t id, void *value);

/* Returns what had the id, or NULL. */
void *id_table_remove(struct id_table *table, uint64_t id);

/* Empties the table, and returns what it held, in no particular order. */
GPtrArray *id_table_take_all(struct id_table *table);

/* `free_value` may be NULL. */
void id_table_clear(struct id_table *table, GDestroyNotify free_value);
