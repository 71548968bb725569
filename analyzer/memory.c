#include "analyzer/memory.h"

#include <string.h>

/* A memory can have very many storages, such as one for each row of an array. */
enum { STORAGES_TRIED = 8 };

void deed_clear(struct deed *deed)
{
    view_unref(g_steal_pointer(&deed->view));
    view_unref(g_steal_pointer(&deed->source));
}

void deed_set(struct deed *target, const struct deed *deed)
{
    view_ref(deed->view);
    view_ref(deed->source);
    deed_clear(target);
    *target = *deed;
}

static void log_drop(struct log *log, unsigned index)
{
    deed_clear(&log->deeds[index]);
    memmove(&log->deeds[index], &log->deeds[index + 1], (--log->count - index) * sizeof *log->deeds);
}

void log_add(struct log *log, unsigned limit, const struct deed *deed,
             bool (*supersedes)(const struct deed *later, const struct deed *earlier))
{
    for (unsigned i = log->count; i-- > 0;) {
        if (supersedes(deed, &log->deeds[i])) {
            log_drop(log, i);
            break;
        }
    }
    if (log->count == limit) {
        log->complete_since = MAX(log->complete_since, log->deeds[0].at.time);
        log_drop(log, 0);
    } else if (log->count == log->capacity) {
        log->capacity = log->capacity ? (uint8_t)limit : 1;
        log->deeds = g_renew(struct deed, log->deeds, log->capacity);
    }
    log->deeds[log->count++] = *deed;
    view_ref(deed->view);
    view_ref(deed->source);
}

/* Of one storage, or of all if that is NULL. */
static void log_forget(struct log *log, const struct storage *storage)
{
    for (unsigned i = log->count; i-- > 0;)
        if (!storage || log->deeds[i].view->storage == storage)
            log_drop(log, i);
}

static void attach_watch(struct memory *memory, struct watch *watch)
{
    watch->memory = memory;
    watch->entry.span = view_span(watch->view);
    watch->link = (GList){watch};
    g_queue_push_tail_link(&memory->watches, &watch->link);
    span_index_add(&memory->watch_index, &watch->entry);
}

static struct watch *detach_watch(struct watch *watch)
{
    g_queue_unlink(&watch->memory->watches, &watch->link);
    span_index_remove(&watch->memory->watch_index, &watch->entry);
    return watch;
}

struct watch *memory_watch(struct view *view, const struct moment *since)
{
    struct watch *watch = g_new(struct watch, 1);
    *watch = (struct watch){.view = view_ref(view), .since = *since};
    attach_watch(view->storage->memory, watch);
    return watch;
}

void memory_unwatch(struct watch *watch)
{
    detach_watch(watch);
    if (watch->view->watch == watch)
        watch->view->watch = NULL;
    deed_clear(&watch->latest.write);
    deed_clear(&watch->last_change.write);
    g_clear_pointer(&watch->contents, g_array_unref);
    view_unref(watch->view);
    g_free(watch);
}

static void memory_destroy(struct process *process, struct memory *memory)
{
    span_index_remove(&process->memories, &memory->entry);
    for (GList *link = memory->watches.head, *next; link; link = next) {
        next = link->next;
        memory_unwatch(link->data);
    }
    span_index_clear(&memory->watch_index);
    log_forget(&memory->writes, NULL);
    log_forget(&memory->touches, NULL);
    g_free(memory->writes.deeds);
    g_free(memory->touches.deeds);
    g_free(memory);
}

static struct ss_span storage_span(const struct storage *storage)
{
    return (struct ss_span){storage->data, storage->data + storage->bytes};
}

static void add_storage(struct process *process, struct memory *memory, struct storage *storage)
{
    struct ss_span span = storage_span(storage), *whole = &memory->entry.span;
    if (span.begin < whole->begin || span.end > whole->end) {
        span_index_remove(&process->memories, &memory->entry);
        *whole = (struct ss_span){MIN(span.begin, whole->begin), MAX(span.end, whole->end)};
        span_index_add(&process->memories, &memory->entry);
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
    while (b->watches.head)
        attach_watch(a, detach_watch(b->watches.head->data));
    a->writes.complete_since = MAX(a->writes.complete_since, b->last_write);
    memory_destroy(process, b);
    return a;
}

static struct memory *find_twins(struct process *process, const struct storage *storage)
{
    struct memory *joined = NULL;
    span_index_search(&process->memories, storage_span(storage), process->found);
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
        *memory = (struct memory){.entry.span = storage_span(storage), .device = storage->device};
        span_index_add(&process->memories, &memory->entry);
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
    g_autoptr(GSList) frozen = NULL;
    for (GList *link = memory ? memory->watches.head : NULL, *next; link; link = next) {
        struct watch *watch = link->data;
        next = link->next;
        if (watch->view->storage == storage && watch->is_frozen)
            frozen = g_slist_prepend(frozen, detach_watch(watch));
        else if (watch->view->storage == storage)
            memory_unwatch(watch);
    }
    if (memory) {
        log_forget(&memory->writes, storage);
        log_forget(&memory->touches, storage);
    }
    memory_leave(process, storage);
    storage->data = data;
    storage->bytes = bytes;
    memory_enter(process, storage, storage->flags & STORAGE_BORROWED);
    for (const GSList *link = frozen; link; link = link->next)
        attach_watch(storage->memory, link->data);
}

struct storage *memory_find_storage(struct process *process, uint16_t device, struct ss_span span)
{
    span_index_search(&process->memories, span, process->found);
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
