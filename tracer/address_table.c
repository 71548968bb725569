#include "tracer/address_table.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_tables(void)
{
    pthread_mutex_lock(&lock);
}

void address_table_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static void survive_forks(void)
{
    pthread_atfork(lock_tables, address_table_unlock, address_table_unlock);
}

static _Atomic uint32_t *filter_of(struct address_table *table, const void *address)
{
    return &table->filter[address_slot(address, ADDRESS_FILTER_BITS)];
}

void address_table_add(struct address_table *table, const struct address_entry *entry, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, survive_forks);
    struct address_entry *added;
    lock_tables();
    HASH_FIND_PTR(table->entries, &entry->address, added);
    if (!added && (added = malloc(size))) {
        memcpy(added, entry, size);
        HASH_ADD_PTR(table->entries, address, added);
        ++*filter_of(table, entry->address);
    }
    address_table_unlock();
}

void *address_table_lock(struct address_table *table, const void *address)
{
    if (!atomic_load_explicit(filter_of(table, address), memory_order_relaxed))
        return NULL;
    struct address_entry *entry;
    lock_tables();
    HASH_FIND_PTR(table->entries, &address, entry);
    if (!entry)
        address_table_unlock();
    return entry;
}

void address_table_remove(struct address_table *table, const void *address)
{
    struct address_entry *entry = address_table_lock(table, address);
    if (!entry)
        return;
    HASH_DEL(table->entries, entry);
    --*filter_of(table, address);
    address_table_unlock();
    free(entry);
}
