/* Fixes the z from the last to the first. Each choice leaves a slice: the lattice points that agree with it. */
#include "core/solver/enumerate.h"

#include <string.h>

#include "core/solver/axes.h"

/* Planes are summed in 32 bits. A coarse radius is at most 2^17, a factor 2^8; 41 such products stay below 2^31. */
enum { FACTOR_BITS = 9 };

/* A weighted sum of axes. It proves a slice empty if the slice lies further out than any corner of the box. */
struct plane {
    int32_t edges[PADDED_COORDINATES];
    int32_t distance;
};

struct enumeration {
    const struct lattice *lattice;
    struct axis axes[MAX_COORDINATES];
    int64_t z[LATTICE_MAX_RANK];
    const int64_t *excluded;
    int64_t *solution;
    uint64_t *work;
};

static __int128 floor_divide(__int128 value, __int128 positive)
{
    return value >= 0 ? value / positive : -((-value - 1) / positive) - 1;
}

/*
 * Tilts `plane` towards a slice at `position` on axis k, and tells whether the slice is proved to miss the box. The
 * proof then holds for every position further from 0 as well.
 */
static inline bool separates(const struct enumeration *state, int k, __int128 position, const struct plane *plane,
                             struct plane *restrict ret)
{
    const struct axis *axis = &state->axes[k];
    if (absolute(position) > axis->radius + axis->drift)
        return true;
    /* Dropping the low bits costs less than 1 for each edge. */
    int coordinates = state->lattice->rank + 1;
    int32_t clearance = (int32_t)(((int64_t)absolute(position) - axis->drift) >> COARSE_BITS) - coordinates;
    int16_t weight = clearance > 0 ? clearance >> FACTOR_BITS : 0, factor = position < 0 ? -weight : weight;
    int32_t corner = 0;
    for (int i = 0; i < (coordinates + LANES - 1) / LANES * LANES; i++) {
        ret->edges[i] = plane->edges[i] + factor * axis->coarse_edges[i];
        corner += ret->edges[i] < 0 ? -ret->edges[i] : ret->edges[i];
    }
    ret->distance = plane->distance + weight * clearance;
    return ret->distance > corner;
}

/* The last choice needs no search: cuts the line that z[0] runs along with the box. */
static enum ss_verdict cut_line(struct enumeration *state)
{
    const struct lattice *lattice = state->lattice;
    __int128 point[MAX_COORDINATES], low = -MAX_Z, high = MAX_Z;
    for (int i = 0; i <= lattice->rank; i++) {
        point[i] = lattice->origin[i];
        for (int j = 1; j < lattice->rank; j++)
            point[i] += (__int128)state->z[j] * lattice->basis[j][i];
        __int128 step = lattice->basis[0][i], below = point[i], above = lattice->widths[i] - below;
        if (step == 0) {
            if (below < 0 || above < 0)
                return SS_DISJOINT;
            continue;
        }
        __int128 first = -floor_divide(step > 0 ? below : above, absolute(step));
        __int128 last = floor_divide(step > 0 ? above : below, absolute(step));
        low = first > low ? first : low;
        high = last < high ? last : high;
        if (low > high)
            return SS_DISJOINT;
    }
    for (__int128 z = low; z <= high; z++) {
        for (int i = 0; i < lattice->rank; i++)
            state->solution[i] = (int64_t)(point[i] + z * lattice->basis[0][i]);
        if (!state->excluded || memcmp(state->solution, state->excluded, lattice->rank * sizeof *state->solution) != 0)
            return SS_OVERLAP;
    }
    return SS_DISJOINT;
}

/* Tries each z[k], working outwards from the middle of the box until both sides are cut off. */
static enum ss_verdict enumerate(struct enumeration *state, int k, const struct plane *plane)
{
    if (k == 0)
        return cut_line(state);
    const struct axis *axis = &state->axes[k];
    __int128 step = axis->steps[k], start = axis->start;
    for (int j = k + 1; j < state->lattice->rank; j++)
        start += state->z[j] * axis->steps[j];

    int64_t down = (int64_t)floor_divide(-start - 1, step), up = down + 1;
    struct plane tilted = {0};
    for (bool down_open = true, up_open = true; down_open || up_open;) {
        if (!spend(state->work, 1))
            return SS_UNDECIDED;
        __int128 below = start + down * step, above = start + up * step;
        bool upwards = !down_open || (up_open && above <= -below);
        if (separates(state, k, upwards ? above : below, plane, &tilted)) {
            *(upwards ? &up_open : &down_open) = false;
            continue;
        }
        state->z[k] = upwards ? up++ : down--;
        enum ss_verdict verdict = enumerate(state, k - 1, &tilted);
        if (verdict != SS_DISJOINT)
            return verdict;
    }
    return SS_DISJOINT;
}

enum ss_verdict ss_lattice_enumerate(const struct lattice *lattice, const int64_t *excluded, uint64_t *work,
                                     int64_t *ret)
{
    struct enumeration state; /* no initialiser: most of the axes stay unused */
    state.lattice = lattice;
    state.excluded = excluded;
    state.solution = ret;
    state.work = work;
    if (!ss_axes_measure(lattice, state.axes))
        return SS_UNDECIDED;
    /* The whole lattice is a slice on the last axis. */
    int last = lattice->rank;
    struct plane flat = {0}, plane = {0};
    if (separates(&state, last, state.axes[last].start, &flat, &plane))
        return SS_DISJOINT;
    return enumerate(&state, last - 1, &plane);
}
