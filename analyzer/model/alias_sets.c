#include "analyzer/model/alias_sets.h"

#include "analyzer/model/spares.h"
#include "analyzer/model/watchpoints.h"

/* A set can have very many storages, such as one for each row of an array. */
enum { STORAGES_TRIED = 8 };

static struct spares spare_sets;

static void destroy_set(struct process *process, struct alias_set *set)
{
    index_remove(&process->alias_sets, &set->entry);
    watchpoints_clear(set);
    history_clear(&set->writes);
    slots_clear(&set->slots);
    spares_return(&spare_sets, set);
}

static struct ss_span storage_span(const struct storage *storage)
{
    return (struct ss_span){storage->data, storage->data + storage->bytes};
}

static void add_storage(struct process *process, struct alias_set *set, struct storage *storage)
{
    struct ss_span span = storage_span(storage), *whole = &set->entry.region.span;
    if (span.begin < whole->begin || span.end > whole->end) {
        index_remove(&process->alias_sets, &set->entry);
        *whole = (struct ss_span){MIN(span.begin, whole->begin), MAX(span.end, whole->end)};
        index_add(&process->alias_sets, &set->entry);
    }
    storage->aliases = set;
    storage->alias_link = (GList){storage};
    g_queue_push_tail_link(&set->storages, &storage->alias_link);
}

/* The smaller set's history is dropped, which can hide a finding but never invent one. */
static struct alias_set *merge(struct process *process, struct alias_set *a, struct alias_set *b)
{
    if (a->storages.length < b->storages.length)
        return merge(process, b, a);
    for (GList *link; (link = g_queue_pop_head_link(&b->storages));)
        add_storage(process, a, link->data);
    watchpoints_merge(a, b);
    a->writes.complete_since = MAX(a->writes.complete_since, b->last_write);
    destroy_set(process, b);
    return a;
}

static OUT_OF_LINE struct alias_set *find_aliases(struct process *process, const struct storage *storage)
{
    struct alias_set *joined = NULL;
    index_find_meeting(&process->alias_sets, (struct region){storage_span(storage)}, process->found);
    for (guint i = 0; i < process->found->len; i++) {
        struct alias_set *set = CONTAINER_OF(process->found->pdata[i], struct alias_set, entry);
        /* Two storages that both own their bytes share them only until one is written, as a lazy clone does. */
        const struct storage *oldest = set->storages.head->data;
        if (set->device == storage->device && (storage->flags | oldest->flags) & STORAGE_BORROWED)
            joined = joined ? merge(process, joined, set) : set;
    }
    return joined;
}

void alias_set_join(struct process *process, struct storage *storage, bool may_share)
{
    struct alias_set *set = may_share ? find_aliases(process, storage) : NULL;
    if (!set) {
        set = spares_take(&spare_sets, sizeof *set);
        *set = (struct alias_set){.entry.region.span = storage_span(storage), .device = storage->device};
        index_add(&process->alias_sets, &set->entry);
    }
    add_storage(process, set, storage);
}

void alias_set_leave(struct process *process, struct storage *storage)
{
    struct alias_set *set = g_steal_pointer(&storage->aliases);
    if (!set)
        return;
    g_queue_unlink(&set->storages, &storage->alias_link);
    if (!set->storages.length)
        destroy_set(process, set);
}

void alias_set_move(struct process *process, struct storage *storage, int64_t data, int64_t bytes)
{
    struct alias_set *set = storage->aliases;
    GSList *moving = watchpoints_evict(storage);
    if (set)
        history_forget(&set->writes, storage);
    alias_set_leave(process, storage);
    storage->data = data;
    storage->bytes = bytes;
    alias_set_join(process, storage, storage->flags & STORAGE_BORROWED);
    watchpoints_adopt(storage->aliases, moving);
}

struct storage *alias_sets_find_storage(struct process *process, uint16_t device, struct ss_span span)
{
    index_find_meeting(&process->alias_sets, (struct region){span}, process->found);
    for (guint i = 0; i < process->found->len; i++) {
        const struct alias_set *set = CONTAINER_OF(process->found->pdata[i], struct alias_set, entry);
        const GList *link = set->device == device ? set->storages.head : NULL;
        for (int tried = 0; link && tried < STORAGES_TRIED; tried++, link = link->next) {
            struct ss_span whole = storage_span(link->data);
            if (whole.begin <= span.begin && span.end <= whole.end)
                return link->data;
        }
    }
    return NULL;
}
