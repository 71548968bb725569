/* Lenstra-Lenstra-Lovász (LLL) reduction of an equation's lattice, in the metric that makes its box a cube. */
#pragma once

#include "core/solver/lattice.h"

/* One coordinate for each term, and a last one for the rest. */
enum { MAX_COORDINATES = LATTICE_MAX_RANK + 1 };

/* No entry of a direction, multiplied by the width of the box in its coordinate, reaches 2^DIRECTION_BITS. */
enum { DIRECTION_BITS = 56 };

struct lattice {
    int rank;
    int64_t widths[MAX_COORDINATES]; /* the box reaches from 0 to these */
    __int128 origin[MAX_COORDINATES];
    int64_t basis[LATTICE_MAX_RANK][MAX_COORDINATES];
    /* Direction k is nearly blind to the basis vectors before k, so the last one, to all of them. */
    int64_t directions[MAX_COORDINATES][MAX_COORDINATES];
};

/*
 * Takes the basis whose vector i is 1 in coordinate i and minus the stride in the last. Replaces it by a short one of
 * the same lattice, moves the origin to a lattice point near the middle of the box, and sets the directions. Returns
 * false if the work runs out or a number outgrows 64 bits.
 */
bool ss_lattice_reduce(struct lattice *lattice, uint64_t *work);
