/* An equation with the ranges in which its solutions may still lie. Each search reduces the lattice for their shape. */
#pragma once

#include "core/solver/lattice.h"

struct box {
    const struct equation *equation;
    enum solution_kind kind;
    uint64_t unit; /* the greatest common divisor of the strides */
    uint64_t work; /* the steps that are left */
    struct range ranges[LATTICE_MAX_RANK];
};

/* Starts with the values that the target leaves to each term. Returns false if that rules out every solution. */
bool ss_box_init(struct box *box, const struct equation *equation, enum solution_kind kind, uint64_t work);

/* Enumerates for at most `patience` steps. A solution is left in the terms' values. */
enum ss_verdict ss_box_search(struct box *box, uint64_t patience);

/*
 * Halves the range of term k for as long as a search of `patience` steps proves one half empty. Returns true if such a
 * search finds a solution.
 */
bool ss_box_shave(struct box *box, int k, uint64_t patience);

/* A narrower range does not repay the reductions that shaving it takes. */
static inline bool worth_shaving(struct range range)
{
    return range.high - range.low >= 31;
}
