#include "trace/id_table.h"

void id_table_set(struct id_table *table, uint64_t id, void *value)
{
    if (!word_map_set(&table->map, id, value))
        g_error("out of memory");
}

GPtrArray *id_table_values(const struct id_table *table)
{
    GPtrArray *values = g_ptr_array_sized_new((guint)id_table_count(table));
    for (size_t i = 0; i < table->map.capacity; i++)
        if (table->map.slots[i].value)
            g_ptr_array_add(values, table->map.slots[i].value);
    return values;
}

GPtrArray *id_table_take_all(struct id_table *table)
{
    GPtrArray *values = id_table_values(table);
    word_map_clear(&table->map);
    return values;
}

void id_table_clear(struct id_table *table, GDestroyNotify free_value)
{
    g_autoptr(GPtrArray) values = id_table_take_all(table);
    g_ptr_array_set_free_func(values, free_value);
}
