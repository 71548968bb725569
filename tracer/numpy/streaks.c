#include "tracer/numpy/streaks.h"

#include "tracer/numpy/followed.h"
#include "tracer/operation.h"
#include "tracer/python/stack.h"
#include "tracer/threads.h"

enum { REPORTED_ACCESSES = 32, TALLY_BITS = 9 };

static struct {
    uint64_t number, length;
} streak;

/* It forgets on a collision, and then more is reported. */
static struct tally {
    uint64_t key, streak, count;
} tallies[1 << TALLY_BITS];

bool streak_covers(const struct array *array, bool is_write)
{
    if (++streak.length <= REPORTED_ACCESSES)
        return false;
    const struct array *root = array_root(array);
    if (!(root->flags & ARRAY_OWNS_DATA) || was_resized(root) || threads_have_spawned() ||
        (is_write && views_are_watched))
        return false;
    struct python_place place = python_place(python_running_frame());
    uint64_t key = id_mix(id_mix(0, (uintptr_t)place.code + (uint64_t)place.offset), (uintptr_t)root + is_write);
    /* Two slots, or a pair of instructions that collide would be reported for ever. */
    size_t slot = key >> (64 - TALLY_BITS);
    struct tally *tally = &tallies[slot];
    if (tally->key != key && tally->streak == streak.number)
        tally = &tallies[slot ^ 1];
    if (tally->key != key || tally->streak != streak.number)
        *tally = (struct tally){key, streak.number};
    return ++tally->count > REPORTED_ACCESSES;
}

void streak_end(void)
{
    streak.number++;
    streak.length = 0;
}
