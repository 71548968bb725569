#include "analyzer/model/timelines.h"

enum { MAX_SLOTS = 1024 };

struct sync_object {
    GArray *clock;
    struct thread *ends_with;
};

struct clocks {
    GPtrArray *slots; /* the thread in each */
    GHashTable
        *objects; /* by address; a new object at an old address only adds order, which hides no more than a race */
};

static void free_object(gpointer value)
{
    g_array_unref(((struct sync_object *)value)->clock);
    g_free(value);
}

struct clocks *clocks_create(void)
{
    struct clocks *clocks = g_new(struct clocks, 1);
    *clocks = (struct clocks){g_ptr_array_new(), g_hash_table_new_full(NULL, NULL, NULL, free_object)};
    return clocks;
}

void clocks_destroy(struct clocks *clocks)
{
    g_ptr_array_unref(clocks->slots);
    g_hash_table_destroy(clocks->objects);
    g_free(clocks);
}

GArray *clock_create(void)
{
    return g_array_new(FALSE, TRUE, sizeof(uint32_t));
}

bool clocks_have_several_threads(const struct clocks *clocks)
{
    return clocks->slots->len > 1;
}

static void hear(GArray *clock, const GArray *other)
{
    g_array_set_size(clock, MAX(clock->len, other->len));
    for (guint slot = 0; slot < other->len; slot++)
        g_array_index(clock, uint32_t, slot) = MAX(clock_epoch(clock, (int)slot), clock_epoch(other, (int)slot));
}

static void tick(const struct thread *thread)
{
    if (thread->slot == UNWATCHED)
        return;
    g_array_set_size(thread->clock, MAX(thread->clock->len, (guint)thread->slot + 1));
    g_array_index(thread->clock, uint32_t, thread->slot)++;
}

/* A new thread may continue the slot of one that ended before it began. */
static bool give_slot(struct clocks *clocks, struct thread *child)
{
    guint slot = 0;
    for (; slot < clocks->slots->len; slot++) {
        struct thread *former = clocks->slots->pdata[slot];
        if (former->is_joined && clock_epoch(child->clock, (int)slot) >= clock_epoch(former->clock, (int)slot)) {
            former->slot = UNWATCHED;
            break;
        }
    }
    if (slot == MAX_SLOTS)
        return false;
    g_ptr_array_set_size(clocks->slots, (gint)MAX(clocks->slots->len, slot + 1));
    clocks->slots->pdata[slot] = child;
    child->slot = (int)slot;
    tick(child);
    return true;
}

static struct sync_object *object_at(struct clocks *clocks, uint64_t address)
{
    struct sync_object *object = g_hash_table_lookup(clocks->objects, GSIZE_TO_POINTER(address));
    if (!object) {
        object = g_new(struct sync_object, 1);
        *object = (struct sync_object){clock_create()};
        g_hash_table_insert(clocks->objects, GSIZE_TO_POINTER(address), object);
    }
    return object;
}

static void acquire(struct thread *thread, const struct sync_object *object)
{
    hear(thread->clock, object->clock);
    if (object->ends_with && object->ends_with != thread) {
        hear(thread->clock, object->ends_with->clock);
        object->ends_with->is_joined = true;
    }
}

bool clocks_apply(struct process *process, struct thread *thread, const struct sync_record *record)
{
    struct clocks *clocks = process->clocks;
    switch (record->kind) {
    case SYNC_RELEASE:
        hear(object_at(clocks, record->object)->clock, thread->clock);
        tick(thread);
        return true;
    case SYNC_ACQUIRE:
        acquire(thread, object_at(clocks, record->object));
        return true;
    case SYNC_BIND:
        object_at(clocks, record->object)->ends_with = process_thread(process, record->thread);
        return true;
    case SYNC_SPAWN: {
        struct thread *child = process_thread(process, record->thread);
        hear(child->clock, thread->clock);
        tick(thread);
        return child->slot != UNWATCHED || give_slot(clocks, child);
    }
    default:
        return true;
    }
}
