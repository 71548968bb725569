#include "core/solver/axes.h"

#include <string.h>

/* Twice direction k times `vector`: below 2^126, whatever the vector. */
static __int128 along(const struct lattice *lattice, int k, const int64_t *vector)
{
    __int128 sum = 0;
    for (int i = 0; i <= lattice->rank; i++)
        sum += (__int128)lattice->directions[k][i] * vector[i];
    return 2 * sum;
}

static bool measure_axis(const struct lattice *lattice, const int64_t *origin, int k, struct axis *axis)
{
    axis->start = along(lattice, k, origin);
    axis->radius = 0;
    memset(axis->coarse_edges, 0, sizeof axis->coarse_edges);
    for (int i = 0; i <= lattice->rank; i++) {
        int64_t edge = lattice->directions[k][i] * lattice->widths[i];
        axis->start -= edge;
        axis->radius += edge < 0 ? -edge : edge;
        axis->coarse_edges[i] = (int16_t)(edge >> COARSE_BITS);
    }
    for (int j = 0; j < lattice->rank; j++)
        axis->steps[j] = along(lattice, k, lattice->basis[j]);
    return axis->radius <= MAX_RADIUS;
}

/* Adds to `*sum` how far basis vectors `from` to `to` - 1, each taken up to its limit, can move along `axis`. */
static bool add_movement(const struct axis *axis, int from, int to, const int64_t *limits, __int128 *sum)
{
    for (int j = from; j < to; j++) {
        __int128 movement;
        if (__builtin_mul_overflow(absolute(axis->steps[j]), limits[j], &movement) ||
            __builtin_add_overflow(*sum, movement, sum))
            return false;
    }
    return true;
}

/*
 * Bounds each axis's drift, by way of limits on the z of any point in the box. They are chosen so that on each axis k,
 * step * limit exceeds the distance from the origin to the far side of the box plus all that the other z can move
 * within their limits. The z that is largest for its limit then cannot reach it, and so none can.
 */
static bool bound_drifts(int rank, struct axis *axes)
{
    int64_t limits[LATTICE_MAX_RANK];
    for (int k = rank - 1; k >= 0; k--) {
        const struct axis *axis = &axes[k];
        __int128 span = absolute(axis->start) + axis->radius + MAX_DRIFT;
        if (axis->steps[k] <= 0 || !add_movement(axis, k + 1, rank, limits, &span) || span >> 126 != 0 ||
            span / axis->steps[k] >= MAX_Z)
            return false;
        limits[k] = (int64_t)(span / axis->steps[k]) + 1;
    }
    for (int k = 0; k <= rank; k++) {
        __int128 drift = 0;
        if (!add_movement(&axes[k], 0, k, limits, &drift) || drift > MAX_DRIFT)
            return false;
        axes[k].drift = (int64_t)drift;
    }
    return true;
}

bool ss_axes_measure(const struct lattice *lattice, struct axis *ret)
{
    int64_t origin[MAX_COORDINATES];
    for (int i = 0; i <= lattice->rank; i++)
        if (__builtin_add_overflow(lattice->origin[i], 0, &origin[i]))
            return false;
    for (int k = 0; k <= lattice->rank; k++)
        if (!measure_axis(lattice, origin, k, &ret[k]))
            return false;
    return bound_drifts(lattice->rank, ret);
}
