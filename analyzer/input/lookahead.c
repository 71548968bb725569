#include "analyzer/input/lookahead.h"

#include "analyzer/model/alias_sets.h"
#include "trace/operands.h"

enum { CACHED_OBJECTS = 1 << 13, IDLE_WORDS = 1 << 12, BATCH = 96, LINE_BYTES = 64 };

struct batch {
    const struct id_table *table;
    size_t count;
    uint64_t ids[BATCH];
};

/* Always inlined, since a compiler drops a call that does nothing but prefetch. */
G_ALWAYS_INLINE static inline void fetch(const void *object, size_t bytes)
{
    for (size_t offset = 0; object && offset < bytes + LINE_BYTES - 1; offset += LINE_BYTES)
        __builtin_prefetch((const char *)object + MIN(offset, bytes - 1));
}

static void add(struct batch *batch, uint64_t id)
{
    if (batch->count == BATCH || (batch->count && batch->ids[batch->count - 1] == id))
        return;
    batch->ids[batch->count++] = id;
}

static size_t collect(struct batch *views, struct batch *storages, const uint64_t *words, size_t count)
{
    size_t position = 0;
    while (position < count && views->count < BATCH && storages->count < BATCH) {
        union record_header header = {__atomic_load_n(&words[position], __ATOMIC_ACQUIRE)};
        if (header.kind <= RECORD_PENDING || header.words >= count - position)
            break;
        const uint64_t *body = words + position + 1;
        if (header.words && (header.kind == RECORD_VIEW_RELEASED || header.kind == RECORD_STORAGE_RELEASED))
            add(header.kind == RECORD_VIEW_RELEASED ? views : storages, *body);
        struct operands operands = operands_of(header, body);
        for (const struct operand_record *operand; (operand = operands_next(&operands));) {
            add(views, operand->view);
            add(storages, operand->storage);
        }
        position += 1 + header.words;
    }
    return position;
}

size_t look_ahead(const struct process *process, const uint64_t *words, size_t count)
{
    if (id_table_count(&process->views) + id_table_count(&process->storages) < CACHED_OBJECTS)
        return IDLE_WORDS;
    struct batch views = {&process->views}, storages = {&process->storages};
    size_t covered = collect(&views, &storages, words, count);

    for (size_t i = 0; i < views.count; i++)
        fetch(id_table_find(views.table, views.ids[i]), sizeof(struct view));
    const struct storage *found[BATCH];
    for (size_t i = 0; i < storages.count; i++)
        fetch(found[i] = id_table_find(storages.table, storages.ids[i]), sizeof(struct storage));
    const struct memory *memories[BATCH];
    for (size_t i = 0; i < storages.count; i++)
        fetch(memories[i] = found[i] ? found[i]->memory : NULL, sizeof(struct memory));
    const struct deed *writes[BATCH];
    for (size_t i = 0; i < storages.count; i++) {
        const struct log *log = memories[i] ? &memories[i]->writes : NULL;
        fetch(writes[i] = log && log->count ? &log->deeds[log->count - 1] : NULL, sizeof(struct deed));
    }
    for (size_t i = 0; i < storages.count; i++)
        fetch(writes[i] ? writes[i]->view : NULL, sizeof(struct view));
    return covered;
}
