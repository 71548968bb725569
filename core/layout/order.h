/*
 * Whether the order of an elementwise loop can change its result.
 *
 * A loop computes `written[i]` from `read[i]` for every index i. If the two layouts share bytes, or `written` shares
 * bytes with itself, the result may depend on which index comes first. These functions settle that from the layouts
 * alone, with a few queries of the solver, however many elements there are. `work_limit` is for each query.
 */
#pragma once

#include <stridescope/overlap.h>

#include "core/layout/layout.h"

/* Up to this limit the solver needs little stack and no floating point, so it may run inside a traced program. */
enum { SHALLOW_WORK = 32 };

/* With that little work. False proves that they share no byte. */
static inline bool may_share_bytes(struct ss_layout a, struct ss_layout b)
{
    return layouts_may_meet(a, b) && ss_overlap(&a, &b, SHALLOW_WORK, NULL) != SS_DISJOINT;
}

/*
 * Does a serial loop read a byte that it has written for an earlier index? If not, it computes what it would from a
 * copy of `read`, as a shift towards the front does.
 *
 * Both layouts have one shape. Indices ascend, and the dimensions nest as `written` lies in memory: the one with the
 * smallest stride is the innermost. `witness`, which may be NULL, gets the index written and the later index read.
 */
enum ss_verdict layout_reads_after_write(const struct ss_layout *written, const struct ss_layout *read,
                                         uint64_t work_limit, struct ss_witness *witness);

/*
 * Whether the indices that share bytes in `written` surely share an element of `read` too. They then all store one
 * value, in whichever order. `read` is broadcast to the shape of `written`.
 */
bool layout_repeats_get_equal_values(const struct ss_layout *written, const struct ss_layout *read,
                                     uint64_t work_limit);
