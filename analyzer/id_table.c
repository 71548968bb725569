#include "analyzer/id_table.h"

void id_table_set(struct id_table *table, uint64_t id, void *value)
{
    if (!table->values)
        table->values = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(table->values, GSIZE_TO_POINTER(id), value);
}

void *id_table_remove(struct id_table *table, uint64_t id)
{
    void *former = NULL;
    if (table->values)
        g_hash_table_steal_extended(table->values, GSIZE_TO_POINTER(id), NULL, &former);
    return former;
}

static void collect(gpointer id G_GNUC_UNUSED, gpointer value, gpointer values)
{
    g_ptr_array_add(values, value);
}

GPtrArray *id_table_take_all(struct id_table *table)
{
    GPtrArray *values = g_ptr_array_sized_new((guint)id_table_count(table));
    if (table->values)
        g_hash_table_foreach(table->values, collect, values);
    g_clear_pointer(&table->values, g_hash_table_unref);
    return values;
}

void id_table_clear(struct id_table *table, GDestroyNotify free_value)
{
    g_autoptr(GPtrArray) values = id_table_take_all(table);
    g_ptr_array_set_free_func(values, free_value);
}
