/*
 * The exact overlap solver. An answer is a proof or SS_UNDECIDED, never a guess.
 *
 * The functions keep no state and do not allocate, so any thread may call them.
 */
#ifndef STRIDESCOPE_OVERLAP_H
#define STRIDESCOPE_OVERLAP_H

#include <stridescope/layout.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ss_verdict {
    SS_DISJOINT,
    SS_OVERLAP,
    SS_UNDECIDED, /* the work limit was reached, or ss_layout_span() rejects a layout */
};

/* A limit on search steps that no layout met in practice comes near. */
enum { SS_DEFAULT_WORK = 1000000 };

/* Two elements that both contain `byte`. */
struct ss_witness {
    int64_t byte;
    int64_t first[SS_MAX_RANK];
    int64_t second[SS_MAX_RANK];
};

/* Do `a` and `b` share a byte? If so `witness`, which may be NULL, gets an index into each. */
SS_API enum ss_verdict ss_overlap(const struct ss_layout *a, const struct ss_layout *b, uint64_t work_limit,
                                  struct ss_witness *witness);

/* Do two different indices of `layout` share a byte? If so `witness`, which may be NULL, gets them. */
SS_API enum ss_verdict ss_self_overlap(const struct ss_layout *layout, uint64_t work_limit, struct ss_witness *witness);

#ifdef __cplusplus
}
#endif

#endif
