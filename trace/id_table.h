/* Objects by a 64-bit id. Every event looks up several, and a GHashTable would take two fifths of the analyzer's time.
 */
#pragma once

#include <glib.h>

#include "core/support/address_map.h"

struct id_entry {
    struct address_entry entry;
    void *value;
};

/* A zeroed one is empty. */
struct id_table {
    struct address_map map;
};

/* NULL if there is none. */
static inline void *id_table_find(const struct id_table *table, uint64_t id)
{
    const struct id_entry *found = address_map_find(&table->map, GSIZE_TO_POINTER(id));
    return found ? found->value : NULL;
}

static inline size_t id_table_count(const struct id_table *table)
{
    return HASH_COUNT(table->map.entries);
}

/* What was added first. The table must not be empty. */
static inline void *id_table_oldest(const struct id_table *table)
{
    return ((const struct id_entry *)table->map.entries)->value;
}

/* `value` must not be NULL. */
void id_table_set(struct id_table *table, uint64_t id, void *value);

/* Returns what had the id, or NULL. */
void *id_table_remove(struct id_table *table, uint64_t id);

/* What it holds, oldest first. */
GPtrArray *id_table_values(const struct id_table *table);

/* Empties the table, and returns what it held, oldest first. */
GPtrArray *id_table_take_all(struct id_table *table);

/* `free_value` may be NULL. */
void id_table_clear(struct id_table *table, GDestroyNotify free_value);
