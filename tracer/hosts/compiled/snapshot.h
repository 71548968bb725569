/*
 * A copy of the bytes that a layout covers, taken before a call, to learn afterwards which elements have changed.
 * Only the first SNAPSHOT_BYTES are copied. Of a larger layout there is also a checksum, which shows that something
 * has changed but not where.
 */
#pragma once

#include "core/layout/layout.h"

enum { SNAPSHOT_BYTES = 1 << 24, MOST_CHANGED_RUNS = 4096 };

struct changes {
    bool is_any;
    bool is_all;      /* every element has changed */
    bool is_complete; /* `runs` lists all that has */
    int count;
    struct ss_span *runs; /* whole elements, at ascending addresses */
    int64_t last;         /* the address of the last element that is known to have changed, if `count` is not 0 */
};

struct snapshot {
    enum { SNAPSHOT_NONE, SNAPSHOT_OF_ENDS, SNAPSHOT_WHOLE } extent;
    char *copy;
    uint64_t bytes, checksum;
    union {
        uint64_t ends[2];
        char small[64];
    };
    struct ss_span few_runs[2];
    struct changes changes;
};

/* False if there is no memory. A snapshot must not move once it is taken. */
bool snapshot_take(struct snapshot *snapshot, struct ss_layout layout);

/* Only the lowest and the highest element, which costs next to nothing and shows most updates of a whole array. */
void snapshot_take_ends(struct snapshot *snapshot, struct ss_layout layout);

/* Fills `changes`. `layout` must be what it was. */
void snapshot_compare(struct snapshot *snapshot, struct ss_layout layout);

/* Whether `layout` now holds what was copied. It must differ from the snapshot's own layout in its offset at most. */
bool snapshot_is_now_at(const struct snapshot *snapshot, struct ss_layout layout);

/* Whether what was copied is all zeros. */
bool snapshot_is_zero(const struct snapshot *snapshot);

static inline void snapshot_init(struct snapshot *snapshot)
{
    snapshot->extent = SNAPSHOT_NONE;
    snapshot->changes = (struct changes){0};
}

void snapshot_free(struct snapshot *snapshot);

/* True also if the solver cannot tell. */
bool layout_holds(struct ss_layout layout, int64_t address);

/* Judged by the ends of each run, and its second element. */
bool changes_lie_in(const struct changes *changes, int64_t itemsize, struct ss_layout layout);

bool elements_are_all_equal(struct ss_layout layout);
