#include "analyzer/id_table.h"

void id_table_add(struct id_entry **table, struct id_entry *entry, uint64_t id)
{
    entry->id = id;
    HASH_ADD(hh, *table, id, sizeof id, entry);
}

void id_table_remove(struct id_entry **table, struct id_entry *entry)
{
    HASH_DEL(*table, entry);
}
