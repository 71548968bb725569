#include "tracer/hosts/compiled/snapshot.h"

#include <sys/param.h>

#include "core/layout/order.h"
#include "tracer/record/checksum.h"
#include "tracer/record/runs.h"

/* Unchanged bytes are skipped in steps of this many elements. */
enum { BLOCK_ELEMENTS = 64 };

/* The common item sizes get a single instruction. */
static inline bool bytes_differ(const char *a, const char *b, size_t count)
{
    return (count == 8   ? memcmp(a, b, 8)
            : count == 4 ? memcmp(a, b, 4)
            : count == 1 ? *a != *b
                         : memcmp(a, b, count)) != 0;
}

bool snapshot_take(struct snapshot *snapshot, struct ss_layout layout)
{
    struct runs runs;
    if (!first_run(&layout, &runs))
        return true;
    snapshot->bytes = runs.rank ? checksum_cost(&layout) : (uint64_t)runs.bytes;
    size_t left = MIN(snapshot->bytes, SNAPSHOT_BYTES);
    char *cursor = snapshot->copy = left <= sizeof snapshot->small ? snapshot->small : malloc(left);
    if (!cursor)
        return false;
    snapshot->extent = SNAPSHOT_WHOLE;
    for (size_t bytes; left; left -= bytes, next_run(&runs))
        cursor = mempcpy(cursor, (const void *)runs.address, bytes = MIN(left, (size_t)runs.bytes));
    if (snapshot->bytes > SNAPSHOT_BYTES)
        snapshot->checksum = checksum_layout(&layout);
    return true;
}

bool snapshot_is_zero(const struct snapshot *snapshot)
{
    return snapshot->extent == SNAPSHOT_WHOLE && !*snapshot->copy &&
           memcmp(snapshot->copy, snapshot->copy + 1, MIN(snapshot->bytes, SNAPSHOT_BYTES) - 1) == 0;
}

static uint64_t start_of_element(int64_t address, int64_t itemsize)
{
    uint64_t word = 0;
    if (itemsize >= 8)
        memcpy(&word, (const void *)address, 8);
    else if (itemsize >= 4)
        memcpy(&word, (const void *)address, 4);
    else
        word = *(const uint8_t *)address | (uint64_t)((const uint8_t *)address)[itemsize - 1] << 8;
    return word;
}

void snapshot_take_ends(struct snapshot *snapshot, struct ss_layout layout)
{
    struct ss_span span = span_of(layout);
    snapshot->extent = SNAPSHOT_OF_ENDS;
    snapshot->ends[0] = start_of_element(span.begin, layout.itemsize);
    snapshot->ends[1] = start_of_element(span.end - layout.itemsize, layout.itemsize);
}

static bool make_room_for_run(struct snapshot *snapshot)
{
    struct changes *changes = &snapshot->changes;
    if (changes->count != sizeof snapshot->few_runs / sizeof *snapshot->few_runs)
        return changes->count < MOST_CHANGED_RUNS;
    struct ss_span *runs = malloc(MOST_CHANGED_RUNS * sizeof *runs);
    if (runs)
        changes->runs = memcpy(runs, snapshot->few_runs, sizeof snapshot->few_runs);
    return runs;
}

static inline void add_change(struct snapshot *snapshot, int64_t address, int64_t itemsize)
{
    struct changes *changes = &snapshot->changes;
    struct ss_span *latest = changes->count ? &changes->runs[changes->count - 1] : NULL;
    changes->is_any = true;
    changes->last = address;
    if (latest && latest->end == address)
        latest->end += itemsize;
    else if ((!latest || latest->end < address) && make_room_for_run(snapshot))
        changes->runs[changes->count++] = (struct ss_span){address, address + itemsize};
    else
        changes->is_complete = false;
}

/* Returns how many bytes the changed elements have. */
static uint64_t compare_run(struct snapshot *snapshot, const char *old, const char *now, size_t bytes, size_t itemsize)
{
    uint64_t changed = 0;
    for (size_t at = 0; at + itemsize <= bytes;) {
        size_t end = MIN(at + BLOCK_ELEMENTS * itemsize, bytes);
        if (end - at > itemsize && !bytes_differ(old + at, now + at, end - at))
            at = end;
        for (; at + itemsize <= end; at += itemsize) {
            if (bytes_differ(old + at, now + at, itemsize)) {
                add_change(snapshot, (intptr_t)(now + at), (int64_t)itemsize);
                changed += itemsize;
            }
        }
    }
    return changed;
}

static void compare_whole(struct snapshot *snapshot, struct ss_layout layout)
{
    struct changes *changes = &snapshot->changes;
    struct runs runs;
    size_t copied = MIN(snapshot->bytes, SNAPSHOT_BYTES), done = 0;
    uint64_t changed = 0;
    changes->is_complete = copied == snapshot->bytes;
    for (bool more = first_run(&layout, &runs); more && done < copied; more = next_run(&runs)) {
        size_t bytes = MIN(copied - done, (size_t)runs.bytes);
        changed +=
            compare_run(snapshot, snapshot->copy + done, (const char *)runs.address, bytes, (size_t)layout.itemsize);
        done += bytes;
    }
    changes->is_all = changed == snapshot->bytes;
    if (!changes->is_any && copied < snapshot->bytes)
        changes->is_any = checksum_layout(&layout) != snapshot->checksum;
}

static void compare_ends(struct snapshot *snapshot, struct ss_layout layout)
{
    struct ss_span span = span_of(layout);
    int64_t last = span.end - layout.itemsize;
    if (snapshot->ends[0] != start_of_element(span.begin, layout.itemsize))
        add_change(snapshot, span.begin, layout.itemsize);
    if (snapshot->ends[1] != start_of_element(last, layout.itemsize))
        add_change(snapshot, last, layout.itemsize);
}

void snapshot_compare(struct snapshot *snapshot, struct ss_layout layout)
{
    snapshot->changes.runs = snapshot->few_runs;
    if (snapshot->extent == SNAPSHOT_WHOLE)
        compare_whole(snapshot, layout);
    else if (snapshot->extent == SNAPSHOT_OF_ENDS)
        compare_ends(snapshot, layout);
}

bool snapshot_is_now_at(const struct snapshot *snapshot, struct ss_layout layout)
{
    struct snapshot trial = *snapshot;
    trial.changes = (struct changes){0};
    snapshot_compare(&trial, layout);
    if (trial.changes.runs != trial.few_runs)
        free(trial.changes.runs);
    return trial.extent != SNAPSHOT_NONE && !trial.changes.is_any;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (snapshot->extent == SNAPSHOT_WHOLE && snapshot->copy != snapshot->small)
        free(snapshot->copy);
    if (snapshot->changes.runs && snapshot->changes.runs != snapshot->few_runs)
        free(snapshot->changes.runs);
    snapshot_init(snapshot);
}

bool layout_holds(struct ss_layout layout, int64_t address)
{
    return ss_overlap(&layout, &(struct ss_layout){address, 1}, SHALLOW_WORK, NULL) != SS_DISJOINT;
}

bool changes_lie_in(const struct changes *changes, int64_t itemsize, struct ss_layout layout)
{
    for (const struct ss_span *run = changes->runs; run < changes->runs + changes->count; run++) {
        int64_t last = run->end - itemsize;
        if (!layout_holds(layout, run->begin) ||
            (last > run->begin && !(layout_holds(layout, run->begin + itemsize) && layout_holds(layout, last))))
            return false;
    }
    return !changes->count || layout_holds(layout, changes->last);
}

bool elements_are_all_equal(struct ss_layout layout)
{
    struct runs runs;
    for (bool more = first_run(&layout, &runs); more; more = next_run(&runs))
        for (int64_t at = 0; at + layout.itemsize <= runs.bytes; at += layout.itemsize)
            if (bytes_differ((const char *)layout.offset, (const char *)runs.address + at, (size_t)layout.itemsize))
                return false;
    return true;
}
