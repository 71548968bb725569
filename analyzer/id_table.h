/*
 * A table of objects by a 64-bit id, for the look-ups that every event makes. It is intrusive and inlined, and leaves
 * no tombstones however many objects come and go.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)(*(const uint64_t *)(key)*0x9e3779b97f4a7c15U >> 32))
#define uthash_malloc g_malloc
#define uthash_free(pointer, size) g_free(pointer)
#include <uthash.h>

/* Embed it in the object. A table is a pointer to one, and NULL when it is empty. */
struct id_entry {
    uint64_t id;
    UT_hash_handle hh;
};

static inline struct id_entry *id_table_find(struct id_entry *table, uint64_t id)
{
    struct id_entry *entry;
    HASH_FIND(hh, table, &id, sizeof id, entry);
    return entry;
}

/* No entry with this id may be there. */
void id_table_add(struct id_entry **table, struct id_entry *entry, uint64_t id);
void id_table_remove(struct id_entry **table, struct id_entry *entry);
