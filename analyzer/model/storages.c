/* The life of a storage: first sight, moves, the loss of its bytes, and release. */

#include "analyzer/model/alias_sets.h"
#include "analyzer/model/observer.h"
#include "analyzer/model/parking.h"

static uint16_t device_of(const struct operand_record *record)
{
    return (uint16_t)(record->device_type << 8 | record->device_index);
}

static struct ss_span span_of(const struct operand_record *record)
{
    return (struct ss_span){(int64_t)record->data, (int64_t)(record->data + record->storage_bytes)};
}

static struct storage *storage_create(const struct operand_record *record, const struct moment *at)
{
    struct storage *storage = storage_allocate();
    *storage = (struct storage){
        .flags = record->storage_flags & ~STORAGE_GONE,
        .id = record->storage,
        .data = (int64_t)record->data,
        .bytes = (int64_t)record->storage_bytes,
        .device = device_of(record),
        .origin = *at,
        .last_seen = at->time,
    };
    storage->origin.op = NULL;
    return storage;
}

void storage_set_loss(struct storage *storage, enum loss loss, const struct moment *cause)
{
    g_clear_pointer(&storage->lost_at, g_free);
    storage->loss = loss;
    storage->lost_at = cause && loss != LOSS_NONE ? g_memdup2(cause, sizeof *cause) : NULL;
}

OUT_OF_LINE void storage_lose_bytes(struct process *process, struct storage *storage, enum loss loss,
                                    const struct moment *cause)
{
    storage_set_loss(storage, loss, cause);
    alias_set_leave(process, storage);
}

/*
 * Storages that borrowed the owner's bytes are left dangling. `held_until` is when it was last seen to hold them: one
 * that came later may be a stranger at an address that was already free.
 */
static void strand_borrowers(struct process *process, const struct storage *owner, uint64_t held_until, enum loss loss,
                             const struct moment *cause)
{
    if (!owner->aliases || owner->flags & STORAGE_BORROWED)
        return;
    for (GList *link = owner->aliases->storages.head, *next; link; link = next) {
        struct storage *borrower = link->data;
        next = link->next;
        if (borrower->flags & STORAGE_BORROWED && borrower->origin.time <= held_until &&
            borrower->data >= owner->data && borrower->data < owner->data + owner->bytes)
            storage_lose_bytes(process, borrower, loss, cause);
    }
}

static void set_flags(struct process *process, struct storage *storage, unsigned flags)
{
    process->borrowed_count += !!(flags & STORAGE_BORROWED) - !!(storage->flags & STORAGE_BORROWED);
    storage->flags = flags & ~STORAGE_GONE;
}

static RARE void move(struct process *process, struct storage *storage, const struct operand_record *record,
                      const struct moment *at)
{
    /* Only what saw it before the move and after can be named as the cause. */
    const struct moment *cause = storage->last_seen >= at->time ? at : NULL;
    if (storage->data != (int64_t)record->data)
        strand_borrowers(process, storage, storage->last_seen, LOSS_MOVED, cause);
    bool has_shrunk = (int64_t)record->storage_bytes < storage->bytes;
    if (has_shrunk || storage->loss != LOSS_SHRUNK)
        storage_set_loss(storage, has_shrunk ? LOSS_SHRUNK : LOSS_NONE, cause);
    set_flags(process, storage, record->storage_flags);
    storage->device = device_of(record);
    if (storage->flags & STORAGE_BORROWED)
        unpark_meeting(process, span_of(record));
    alias_set_move(process, storage, (int64_t)record->data, (int64_t)record->storage_bytes);
    NOTIFY(process, on_storage_moved, process, storage);
}

void storage_update(struct process *process, struct storage *storage, const struct operand_record *record,
                    const struct moment *at)
{
    if (storage->data != (int64_t)record->data || storage->bytes != (int64_t)record->storage_bytes)
        move(process, storage, record, at);
    if (storage->flags != record->storage_flags)
        set_flags(process, storage, record->storage_flags);
    if (record->storage_flags & STORAGE_GONE && storage->aliases)
        storage_lose_bytes(process, storage, LOSS_BY_OWNER, NULL);
    storage->last_seen = process->time;
}

/* Plain memory belongs to the storage that holds it, if one is known. Otherwise it has no history. */
static OUT_OF_LINE struct storage *see_plain_memory(struct process *process, const struct operand_record *record,
                                                    const struct moment *at)
{
    struct ss_layout layout = operand_layout(record);
    struct ss_span span = {0};
    ss_layout_span(&layout, &span);
    unpark_meeting(process, span);
    struct storage *storage = alias_sets_find_storage(process, device_of(record), span);
    if (!storage) {
        storage = storage_create(record, at);
        storage->flags |= STORAGE_BORROWED;
        if (span.begin < storage->data || span.end > storage->data + storage->bytes) {
            storage->data = span.begin;
            storage->bytes = span.end - span.begin;
        }
    }
    return storage;
}

struct storage *storage_see(struct process *process, const struct operand_record *record, const struct moment *at)
{
    if (!record->storage)
        return see_plain_memory(process, record, at);
    struct storage *storage = process_storage(process, record->storage);
    if (!storage) {
        storage = storage_create(record, at);
        storage->references = 1;
        storage->is_live = true;
        id_table_set(&process->storages, storage->id, storage);
        process->storage_count++;
        /* A fresh allocation shares nothing. An owner that is first seen later in life may have lent its bytes. */
        bool is_borrowed = storage->flags & STORAGE_BORROWED, is_fresh = record->use & STRIDESCOPE_RESULT;
        if (is_borrowed)
            unpark_meeting(process, span_of(record));
        if (!(record->storage_flags & STORAGE_GONE))
            alias_set_join(process, storage, is_borrowed || (!is_fresh && process->borrowed_count));
        else
            storage->loss = LOSS_BY_OWNER;
        process->borrowed_count += is_borrowed;
        NOTIFY(process, on_storage_seen, process, storage);
    }
    storage_update(process, storage, record, at);
    return storage;
}

HOT_PATH OUT_OF_LINE void storage_release(struct process *process, struct storage *storage, int64_t data,
                                          const struct moment *cause)
{
    NOTIFY(process, on_storage_released, process, storage);
    slots_clear(&storage->slots);
    strand_borrowers(process, storage, data == storage->data ? process->time : storage->last_seen, LOSS_FREED, cause);
    id_table_remove(&process->storages, storage->id);
    set_flags(process, storage, storage->flags & ~STORAGE_BORROWED);
    storage->is_live = false;
    /* Only a view that is still live can come to ask for the cause. */
    storage_lose_bytes(process, storage, LOSS_FREED, storage->views.length ? cause : NULL);
    storage_unref(storage);
}
