#include "tracer/hosts/pytorch/saved_views.h"

#include <stdlib.h>

#include "tracer/record/address_table.h"
#include "tracer/record/definitions.h"
#include "tracer/record/operation.h"

enum { FIRST_CAPACITY = 4, MOST_VIEWS = 1024 };

struct storage_views {
    struct address_entry entry; /* of the storage */
    uint64_t *ids;              /* oldest first */
    size_t count, capacity;
};

static struct address_table table;

/* It is odd, so no object has it as its address. */
static uint64_t id_of(const struct operand_record *operand, uint64_t series)
{
    uint64_t id = id_mix(id_mix(id_mix(0, operand->storage), series), (uint64_t)operand->offset);
    id = id_mix(id, (uint64_t)operand->itemsize << 8 | operand->kind);
    return XXH3_64bits_withSeed(operand->dims, 2 * sizeof *operand->dims * operand->rank, id) | 1;
}

static bool contains(const struct storage_views *views, uint64_t id)
{
    for (size_t i = views->count; i-- > 0;)
        if (views->ids[i] == id)
            return true;
    return false;
}

static bool append(struct storage_views *views, uint64_t id)
{
    if (views->count == MOST_VIEWS) {
        report_view_released((const void *)views->ids[0]);
        memmove(views->ids, views->ids + 1, --views->count * sizeof id);
    } else if (views->count == views->capacity) {
        size_t capacity = views->capacity ? 2 * views->capacity : FIRST_CAPACITY;
        uint64_t *ids = realloc(views->ids, capacity * sizeof id);
        if (!ids)
            return false;
        views->ids = ids;
        views->capacity = capacity;
    }
    views->ids[views->count++] = id;
    return true;
}

bool saved_views_add(struct operand_record *operand, uint64_t series)
{
    struct storage_views none = {{(const void *)operand->storage}};
    address_table_add(&table, &none.entry, sizeof none);
    struct storage_views *views = address_table_lock(&table, none.entry.address);
    if (!views)
        return false;
    operand->view = id_of(operand, series);
    bool is_added = contains(views, operand->view) || append(views, operand->view);
    address_table_unlock();
    return is_added;
}

bool saved_views_find(struct operand_record *operand, uint64_t series)
{
    const struct storage_views *views = address_table_lock(&table, (const void *)operand->storage);
    if (!views)
        return false;
    operand->view = id_of(operand, series);
    bool is_found = contains(views, operand->view);
    address_table_unlock();
    return is_found;
}

void saved_views_forget(const char *storage)
{
    struct storage_views *views = address_table_lock(&table, storage);
    if (!views)
        return;
    struct storage_views ended = *views;
    address_table_unlock();
    address_table_remove(&table, storage);
    for (size_t i = 0; i < ended.count; i++)
        report_view_released((const void *)ended.ids[i]);
    free(ended.ids);
}
