#include "analyzer/model/alias_sets.h"

/* A memory can have very many storages, such as one for each row of an array. */
enum { STORAGES_TRIED = 8 };

static void memory_destroy(struct process *process, struct memory *memory)
{
    index_remove(&process->memories, &memory->entry);
    watches_clear(memory);
    log_clear(&memory->writes);
    log_clear(&memory->touches);
    g_free(memory);
}

static struct ss_span storage_span(const struct storage *storage)
{
    return (struct ss_span){storage->data, storage->data + storage->bytes};
}

static void add_storage(struct process *process, struct memory *memory, struct storage *storage)
{
    struct ss_span span = storage_span(storage), *whole = &memory->entry.region.span;
    if (span.begin < whole->begin || span.end > whole->end) {
        index_remove(&process->memories, &memory->entry);
        *whole = (struct ss_span){MIN(span.begin, whole->begin), MAX(span.end, whole->end)};
        index_add(&process->memories, &memory->entry);
    }
    storage->memory = memory;
    storage->memory_link = (GList){storage};
    g_queue_push_tail_link(&memory->storages, &storage->memory_link);
}

/* The smaller memory's logs are dropped, which can hide a finding but never invent one. */
static struct memory *merge(struct process *process, struct memory *a, struct memory *b)
{
    if (a->storages.length < b->storages.length)
        return merge(process, b, a);
    for (GList *link; (link = g_queue_pop_head_link(&b->storages));)
        add_storage(process, a, link->data);
    watches_merge(a, b);
    a->writes.complete_since = MAX(a->writes.complete_since, b->last_write);
    memory_destroy(process, b);
    return a;
}

static struct memory *find_twins(struct process *process, const struct storage *storage)
{
    struct memory *joined = NULL;
    index_find_meeting(&process->memories, (struct region){storage_span(storage)}, process->found);
    for (guint i = 0; i < process->found->len; i++) {
        struct memory *memory = CONTAINER_OF(process->found->pdata[i], struct memory, entry);
        /* Two storages that both own their bytes share them only until one is written, as a lazy clone does. */
        const struct storage *oldest = memory->storages.head->data;
        if (memory->device == storage->device && (storage->flags | oldest->flags) & STORAGE_BORROWED)
            joined = joined ? merge(process, joined, memory) : memory;
    }
    return joined;
}

void memory_enter(struct process *process, struct storage *storage, bool may_share)
{
    struct memory *memory = may_share ? find_twins(process, storage) : NULL;
    if (!memory) {
        memory = g_new(struct memory, 1);
        *memory = (struct memory){.entry.region.span = storage_span(storage), .device = storage->device};
        index_add(&process->memories, &memory->entry);
    }
    add_storage(process, memory, storage);
}

void memory_leave(struct process *process, struct storage *storage)
{
    struct memory *memory = g_steal_pointer(&storage->memory);
    if (!memory)
        return;
    g_queue_unlink(&memory->storages, &storage->memory_link);
    if (!memory->storages.length)
        memory_destroy(process, memory);
}

void memory_move(struct process *process, struct storage *storage, int64_t data, int64_t bytes)
{
    struct memory *memory = storage->memory;
    GSList *frozen = watches_evict(storage);
    if (memory) {
        log_forget(&memory->writes, storage);
        log_forget(&memory->touches, storage);
    }
    memory_leave(process, storage);
    storage->data = data;
    storage->bytes = bytes;
    memory_enter(process, storage, storage->flags & STORAGE_BORROWED);
    watches_adopt(storage->memory, frozen);
}

struct storage *memory_find_storage(struct process *process, uint16_t device, struct ss_span span)
{
    index_find_meeting(&process->memories, (struct region){span}, process->found);
    for (guint i = 0; i < process->found->len; i++) {
        const struct memory *memory = CONTAINER_OF(process->found->pdata[i], struct memory, entry);
        const GList *link = memory->device == device ? memory->storages.head : NULL;
        for (int tried = 0; link && tried < STORAGES_TRIED; tried++, link = link->next) {
            struct ss_span whole = storage_span(link->data);
            if (whole.begin <= span.begin && span.end <= whole.end)
                return link->data;
        }
    }
    return NULL;
}
