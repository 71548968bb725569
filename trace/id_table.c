#include "trace/id_table.h"

void id_table_set(struct id_table *table, uint64_t id, void *value)
{
    struct id_entry *added = address_map_add(&table->map, GSIZE_TO_POINTER(id), sizeof *added);
    if (!added)
        g_error("out of memory");
    added->value = value;
}

void *id_table_remove(struct id_table *table, uint64_t id)
{
    struct id_entry *found = address_map_find(&table->map, GSIZE_TO_POINTER(id));
    if (!found)
        return NULL;
    address_map_remove(&table->map, &found->entry);
    return found->value;
}

GPtrArray *id_table_values(const struct id_table *table)
{
    GPtrArray *values = g_ptr_array_sized_new((guint)id_table_count(table));
    for (const struct id_entry *each = (void *)table->map.entries; each; each = each->entry.hh.next)
        g_ptr_array_add(values, each->value);
    return values;
}

GPtrArray *id_table_take_all(struct id_table *table)
{
    GPtrArray *values = id_table_values(table);
    address_map_clear(&table->map);
    return values;
}

void id_table_clear(struct id_table *table, GDestroyNotify free_value)
{
    g_autoptr(GPtrArray) values = id_table_take_all(table);
    g_ptr_array_set_free_func(values, free_value);
}
