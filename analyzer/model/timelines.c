#include "analyzer/model/timelines.h"

#include "trace/id_table.h"

enum { MOST_SLOTS = 1024, MOST_ENDED = 64 };

struct sync_object {
    GArray *clock;
    struct timeline *ends_with; /* a reference, or NULL */
};

struct timelines {
    struct id_table by_id; /* references. One that has ended stays for as long as it has its slot. */
    GPtrArray *slots;      /* the timeline in each */
    /* A new object at an old address only adds order, which can hide a race but never invent one. */
    struct id_table objects;
    uint64_t ended_count;
};

static GArray *clock_create(void)
{
    return g_array_new(FALSE, TRUE, sizeof(uint32_t));
}

static void clock_join(GArray *clock, const GArray *other)
{
    g_array_set_size(clock, MAX(clock->len, other->len));
    for (int slot = 0; slot < (int)other->len; slot++)
        g_array_index(clock, uint32_t, slot) = MAX(clock_at(clock, slot), clock_at(other, slot));
}

static void set_epoch(const struct timeline *timeline, uint32_t number)
{
    if (timeline->slot == NO_SLOT)
        return;
    g_array_set_size(timeline->clock, MAX(timeline->clock->len, (guint)timeline->slot + 1));
    g_array_index(timeline->clock, uint32_t, timeline->slot) = number;
}

static void tick(const struct timeline *timeline)
{
    set_epoch(timeline, timeline_now(timeline).number + 1);
}

struct timeline *timeline_ref(struct timeline *timeline)
{
    timeline->references++;
    return timeline;
}

void timeline_unref(struct timeline *timeline)
{
    if (!timeline || --timeline->references)
        return;
    g_array_unref(timeline->clock);
    g_free(timeline);
}

static void free_object(gpointer value)
{
    struct sync_object *object = value;
    g_array_unref(object->clock);
    timeline_unref(object->ends_with);
    g_free(object);
}

struct timelines *timelines_create(void)
{
    struct timelines *timelines = g_new(struct timelines, 1);
    *timelines = (struct timelines){.slots = g_ptr_array_new_with_free_func((GDestroyNotify)timeline_unref)};
    return timelines;
}

void timelines_destroy(struct timelines *timelines)
{
    id_table_clear(&timelines->objects, free_object);
    id_table_clear(&timelines->by_id, (GDestroyNotify)timeline_unref);
    g_ptr_array_unref(timelines->slots);
    g_free(timelines);
}

static void forget_id(struct timelines *timelines, struct timeline *timeline)
{
    if (id_table_find(&timelines->by_id, timeline->id) == timeline)
        timeline_unref(id_table_remove(&timelines->by_id, timeline->id));
}

struct timeline *timelines_get(struct timelines *timelines, uint64_t id)
{
    struct timeline *timeline = id_table_find(&timelines->by_id, id);
    if (timeline && !timeline->ended)
        return timeline;
    if (timeline)
        forget_id(timelines, timeline);
    timeline = g_new(struct timeline, 1);
    *timeline = (struct timeline){id, clock_create(), NO_SLOT, .references = 1};
    id_table_set(&timelines->by_id, id, timeline);
    return timeline;
}

bool timelines_are_several(const struct timelines *timelines)
{
    return timelines->slots->len > 1;
}

/*
 * A timeline that takes over a slot counts as ordered after the one that had it. So it takes the slot of one that it
 * really follows; or else, if many have ended, of the one that ended first, which can only hide a race with that one.
 */
static guint choose_slot(const struct timelines *timelines, const struct timeline *child)
{
    const struct timeline *first = NULL;
    guint ended = 0;
    for (guint slot = 0; slot < timelines->slots->len; slot++) {
        const struct timeline *former = timelines->slots->pdata[slot];
        if (!former->ended)
            continue;
        if (timeline_is_after(child, timeline_now(former)))
            return slot;
        ended++;
        first = first && first->ended < former->ended ? first : former;
    }
    return first && (ended >= MOST_ENDED || timelines->slots->len == MOST_SLOTS) ? (guint)first->slot
                                                                                 : timelines->slots->len;
}

bool timeline_start(struct timelines *timelines, struct timeline *child, struct timeline *parent)
{
    timeline_wait(child, parent);
    if (child->slot != NO_SLOT)
        return true;
    guint slot = choose_slot(timelines, child);
    if (slot == MOST_SLOTS)
        return false;
    g_ptr_array_set_size(timelines->slots, (gint)MAX(timelines->slots->len, slot + 1));
    struct timeline *former = timelines->slots->pdata[slot];
    timelines->slots->pdata[slot] = timeline_ref(child);
    child->slot = (int)slot;
    set_epoch(child, (former ? timeline_now(former).number : 0) + 1);
    if (former) {
        former->slot = NO_SLOT;
        forget_id(timelines, former);
        timeline_unref(former);
    }
    return true;
}

void timeline_end(struct timelines *timelines, struct timeline *timeline)
{
    if (!timeline->ended)
        timeline->ended = ++timelines->ended_count;
    if (timeline->slot == NO_SLOT)
        forget_id(timelines, timeline);
}

void timeline_wait(struct timeline *later, struct timeline *earlier)
{
    clock_join(later->clock, earlier->clock);
    tick(earlier);
}

static struct sync_object *object_at(struct timelines *timelines, uint64_t name)
{
    struct sync_object *object = id_table_find(&timelines->objects, name);
    if (!object) {
        object = g_new(struct sync_object, 1);
        *object = (struct sync_object){clock_create()};
        id_table_set(&timelines->objects, name, object);
    }
    return object;
}

void timeline_release(struct timelines *timelines, struct timeline *timeline, uint64_t object)
{
    clock_join(object_at(timelines, object)->clock, timeline->clock);
    tick(timeline);
}

void timeline_acquire(struct timelines *timelines, struct timeline *timeline, uint64_t object)
{
    const struct sync_object *found = id_table_find(&timelines->objects, object);
    if (!found)
        return;
    clock_join(timeline->clock, found->clock);
    if (found->ends_with && found->ends_with != timeline) {
        clock_join(timeline->clock, found->ends_with->clock);
        timeline_end(timelines, found->ends_with);
    }
}

void sync_object_bind(struct timelines *timelines, uint64_t object, uint64_t id)
{
    /* A short thread can end before its parent has learnt its handle. */
    struct timeline *timeline = id_table_find(&timelines->by_id, id);
    if (timeline)
        timeline_ref(timeline);
    struct sync_object *found = object_at(timelines, object);
    timeline_unref(found->ends_with);
    found->ends_with = timeline;
}

void sync_object_forget(struct timelines *timelines, uint64_t object)
{
    struct sync_object *found = id_table_remove(&timelines->objects, object);
    if (found)
        free_object(found);
}
