/* Lenstra-Lenstra-Lovász reduction of an equation's lattice, in the metric that makes its box a cube. */
#pragma once

#include "core/solver/lattice.h"

/* One coordinate for each term, and a last one for the rest. */
enum { MAX_COORDINATES = LATTICE_MAX_RANK + 1 };

/* No entry of an axis, multiplied by the width of the box in its coordinate, exceeds 2^AXIS_BITS. */
enum { AXIS_BITS = 56 };

struct lattice {
    int rank;
    int64_t widths[MAX_COORDINATES]; /* the box reaches from 0 to these */
    __int128 origin[MAX_COORDINATES];
    int64_t basis[LATTICE_MAX_RANK][MAX_COORDINATES];
    /* Axis k is nearly blind to the basis vectors before k, so the last one, axis `rank`, to all of them. */
    int64_t axes[MAX_COORDINATES][MAX_COORDINATES];
};

/*
 * Takes the basis whose vector i is 1 in coordinate i and minus the stride in the last. Replaces it by a short one of
 * the same lattice, moves the origin to a lattice point near the middle of the box, and sets the axes. Returns false if
 * the work runs out or a number outgrows 64 bits.
 */
bool ss_lattice_reduce(struct lattice *lattice, uint64_t *work);

/* `to` = `from` + `times` * `vector`, over rank + 1 coordinates. Returns false on overflow. */
static inline bool add_multiple(int rank, const int64_t *from, int64_t times, const int64_t *vector, int64_t *to)
{
    bool overflow = false;
    for (int i = 0; i <= rank; i++) {
        int64_t product, sum;
        overflow |= __builtin_mul_overflow(times, vector[i], &product);
        overflow |= __builtin_add_overflow(from[i], product, &sum);
        to[i] = sum;
    }
    return !overflow;
}
