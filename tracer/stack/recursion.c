#include "tracer/stack/recursion.h"

#include "tracer/record/definitions.h"

enum { MOST_VARIANTS = 64, VARIANT_COUNTERS = 1 << 16, VERDICTS = 1 << 15 };

static _Atomic uint8_t variants[VARIANT_COUNTERS]; /* by the id of a merged stack */

/* For stacks with repeats. Threads share these without a lock, so `check` ties the outcome to a stack. */
static struct verdict {
    _Atomic uint64_t check, outcome;
} verdicts[VERDICTS];

/* The id of the merged stack, its own if it is kept whole, or 0. */
static uint64_t outcome_of(uint64_t id)
{
    struct verdict *verdict = &verdicts[id % VERDICTS];
    uint64_t outcome = atomic_load_explicit(&verdict->outcome, memory_order_relaxed);
    return atomic_load_explicit(&verdict->check, memory_order_relaxed) == id + outcome ? outcome : 0;
}

uint64_t merged_stack(uint64_t id)
{
    uint64_t outcome = outcome_of(id);
    return outcome && is_defined(outcome) ? outcome : 0;
}

static bool is_among(const uint64_t *frames, size_t count, uint64_t frame)
{
    while (count && frames[count - 1] != frame)
        count--;
    return count;
}

/* Returns how many distinct frames there are, and their id in `id_ret`. If `packs`, moves them to the front. */
static size_t drop_repeats(uint64_t *frames, size_t count, bool packs, uint64_t *id_ret)
{
    uint64_t seen[8] = {0}; /* a filter that spares most searches */
    size_t distinct = 0;
    *id_ret = id_of_kind(RECORD_STACK, MOST_VARIANTS);
    for (size_t i = 0; i < count; i++) {
        uint64_t frame = frames[i], *word = &seen[frame / 64 % 8], bit = UINT64_C(1) << frame % 64;
        if (*word & bit && is_among(frames, packs ? distinct : i, frame))
            continue;
        *word |= bit;
        *id_ret = id_mix(*id_ret, frame);
        frames[packs ? distinct : i] = frame;
        distinct++;
    }
    return distinct;
}

static uint64_t judge(uint64_t id, uint64_t merged)
{
    _Atomic uint8_t *count = &variants[merged % VARIANT_COUNTERS];
    uint64_t outcome = *count >= MOST_VARIANTS ? merged : id;
    if (outcome == id)
        ++*count;
    atomic_store_explicit(&verdicts[id % VERDICTS].outcome, outcome, memory_order_relaxed);
    atomic_store_explicit(&verdicts[id % VERDICTS].check, id + outcome, memory_order_relaxed);
    return outcome;
}

uint64_t define_or_merge_stack(uint64_t *ids, size_t frame_count)
{
    uint64_t merged;
    if (drop_repeats(ids + 1, frame_count, false, &merged) < frame_count &&
        (outcome_of(ids[0]) ?: judge(ids[0], merged)) == merged) {
        if (is_defined(merged))
            return merged;
        frame_count = drop_repeats(ids + 1, frame_count, true, &ids[0]);
    }
    define_stack(ids, frame_count);
    return ids[0];
}
