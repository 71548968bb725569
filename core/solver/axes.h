/*
 * What the enumeration knows of a reduced lattice, in exact integers. A lattice point is origin + z[0] * basis[0] + ...
 * Its position on an axis is direction . (2 * point - widths), which is 0 in the middle of the box. Once z[k] and all
 * later z are fixed, the earlier ones move the position on axis k by no more than that axis's drift.
 */
#pragma once

#include "core/solver/reduce.h"

/* No axis has a larger radius or drift, and no point of the box a larger z. */
static const int64_t MAX_RADIUS = 4LL << DIRECTION_BITS, MAX_DRIFT = 1LL << DIRECTION_BITS, MAX_Z = 1LL << 56;

/* An edge is an entry of the direction times that width. Coarse ones lack their COARSE_BITS lowest bits. */
enum { COARSE_BITS = DIRECTION_BITS - 15 };
enum { LANES = 8, PADDED_COORDINATES = (MAX_COORDINATES + LANES - 1) / LANES * LANES };

struct axis {
    int16_t coarse_edges[PADDED_COORDINATES]; /* padded with zeros, to be read LANES at a time */
    int64_t radius;                           /* no point of the box has a larger position */
    int64_t drift;
    __int128 start;                   /* the origin's position */
    __int128 steps[LATTICE_MAX_RANK]; /* how far each basis vector moves the position; positive for the axis's own */
};

/*
 * Fills in rank + 1 axes. Returns false if the directions are too poor for the bounds above. Otherwise no sum of steps
 * overflows, as long as each z that is chosen keeps its own axis's position within radius + drift.
 */
bool ss_axes_measure(const struct lattice *lattice, struct axis *ret);

static inline __int128 absolute(__int128 value)
{
    return value < 0 ? -value : value;
}
