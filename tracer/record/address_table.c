#include "tracer/record/address_table.h"

#include <pthread.h>
#include <string.h>

_Atomic size_t address_table_entries;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void address_table_lock_all(void)
{
    pthread_mutex_lock(&lock);
}

void address_table_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static _Atomic uint32_t *filter_of(struct address_table *table, const void *address)
{
    return &table->filter[address_slot(address, ADDRESS_FILTER_BITS)];
}

void address_table_add(struct address_table *table, const struct address_entry *entry, size_t size)
{
    address_table_lock_all();
    struct address_entry *added =
        address_map_find(&table->map, entry->address) ? NULL : address_map_add(&table->map, entry->address, size);
    if (added) {
        memcpy(added + 1, entry + 1, size - sizeof *entry);
        table->count++;
        address_table_entries++;
        ++*filter_of(table, entry->address);
    }
    address_table_unlock();
}

void *address_table_search(struct address_table *table, const void *address)
{
    if (!atomic_load_explicit(&table->count, memory_order_relaxed) ||
        !atomic_load_explicit(filter_of(table, address), memory_order_relaxed))
        return NULL;
    address_table_lock_all();
    void *entry = address_map_find(&table->map, address);
    if (!entry)
        address_table_unlock();
    return entry;
}

void address_table_delete(struct address_table *table, const void *address)
{
    struct address_entry *entry = address_table_search(table, address);
    if (!entry)
        return;
    address_map_remove(&table->map, entry);
    table->count--;
    address_table_entries--;
    --*filter_of(table, address);
    address_table_unlock();
}
