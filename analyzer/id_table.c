#include "analyzer/id_table.h"

enum { FIRST_SIZE = 256 };

static void grow(struct id_table *table)
{
    struct id_table old = *table;
    table->mask = old.slots ? 2 * old.mask + 1 : FIRST_SIZE - 1;
    table->slots = g_new0(struct id_slot, table->mask + 1);
    for (size_t i = 0; old.slots && i <= old.mask; i++)
        if (old.slots[i].value)
            *id_table_slot(table, old.slots[i].id) = old.slots[i];
    g_free(old.slots);
}

void *id_table_set(struct id_table *table, uint64_t id, void *value)
{
    if (!table->slots || 2 * table->count > table->mask)
        grow(table);
    struct id_slot *slot = id_table_slot(table, id);
    void *former = slot->value;
    table->count += !former;
    *slot = (struct id_slot){id, value};
    return former;
}

void *id_table_remove(struct id_table *table, uint64_t id)
{
    struct id_slot *slots = table->slots, *slot = slots ? id_table_slot(table, id) : NULL;
    if (!slot || !slot->value)
        return NULL;
    void *former = slot->value;
    size_t hole = (size_t)(slot - slots), mask = table->mask;
    /* An id that had to step over the hole moves into it. */
    for (size_t next = (hole + 1) & mask; slots[next].value; next = (next + 1) & mask) {
        if (((next - id_table_home(table, slots[next].id)) & mask) >= ((next - hole) & mask)) {
            slots[hole] = slots[next];
            hole = next;
        }
    }
    slots[hole].value = NULL;
    table->count--;
    return former;
}

GPtrArray *id_table_take_all(struct id_table *table)
{
    GPtrArray *values = g_ptr_array_sized_new((guint)table->count);
    for (size_t i = 0; table->slots && i <= table->mask; i++)
        if (table->slots[i].value)
            g_ptr_array_add(values, table->slots[i].value);
    g_free(table->slots);
    *table = (struct id_table){0};
    return values;
}

void id_table_clear(struct id_table *table, GDestroyNotify free_value)
{
    g_autoptr(GPtrArray) values = id_table_take_all(table);
    g_ptr_array_set_free_func(values, free_value);
}
