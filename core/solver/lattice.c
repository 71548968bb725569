/*
 * The enumeration, in integers only. A lattice point is origin + z[0] * basis[0] + ..., and the z are fixed from the
 * last to the first. A point's position on an axis is axis . (2 * point - widths), which is 0 in the middle of the box.
 * Once z[k] is fixed, the remaining choices move the position on axis k by no more than that axis's `drift`.
 */
#include "core/solver/lattice.h"

#include "core/solver/reduce.h"

/* The most drift that the proofs allow for. */
static const int64_t MAX_DRIFT = 1LL << AXIS_BITS;

/*
 * Separating planes are summed in 64 bits, from positions without their COARSE_BITS lowest bits. With 25 axes of 25
 * coordinates, positions stay below 2^31, factors below 2^25, edges within 2^26, and all sums below 2^61.
 */
enum { COARSE_BITS = 30, FACTOR_BITS = 6 };

struct axis {
    __int128 middle;                /* axis . widths */
    __int128 step;                  /* how far its own basis vector moves the position; positive */
    int64_t radius;                 /* no point of the box has a larger position */
    int64_t drift;                  /* at most MAX_DRIFT */
    int32_t edges[MAX_COORDINATES]; /* axis times widths, entry by entry, coarse */
};

/* A weighted sum of axes. It proves a branch empty if the branch lies further out than any corner of the box. */
struct plane {
    int64_t distance;
    int64_t edges[MAX_COORDINATES];
};

struct enumeration {
    struct lattice lattice;
    struct axis axes[MAX_COORDINATES];
    int64_t solution[MAX_COORDINATES];
    uint64_t *work;
};

static __int128 absolute(__int128 value)
{
    return value < 0 ? -value : value;
}

static __int128 floor_divide(__int128 value, __int128 positive)
{
    return value >= 0 ? value / positive : -((-value - 1) / positive) - 1;
}

/* Twice axis k times `vector`: below 2^125, whatever the vector. */
static __int128 along(const struct lattice *lattice, int k, const int64_t *vector)
{
    __int128 sum = 0;
    for (int i = 0; i <= lattice->rank; i++)
        sum += (__int128)lattice->axes[k][i] * vector[i];
    return 2 * sum;
}

static __int128 position_of(const struct enumeration *state, int k, const int64_t *point)
{
    return along(&state->lattice, k, point) - state->axes[k].middle;
}

static void measure_axis(const struct lattice *lattice, int k, struct axis *ret)
{
    ret->middle = 0;
    ret->radius = 0;
    for (int i = 0; i <= lattice->rank; i++) {
        int64_t edge = lattice->axes[k][i] * lattice->widths[i];
        ret->middle += edge;
        ret->radius += edge < 0 ? -edge : edge;
        ret->edges[i] = (int32_t)(edge >> COARSE_BITS);
    }
}

/* Adds to `*sum` how far basis vectors `from` to `to` - 1, each taken up to its limit, can move along axis k. */
static bool add_movement(const struct lattice *lattice, int k, int from, int to, const __int128 *limits, __int128 *sum)
{
    for (int j = from; j < to; j++) {
        __int128 movement;
        if (__builtin_mul_overflow(absolute(along(lattice, k, lattice->basis[j])), limits[j], &movement) ||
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
static bool bound_drifts(struct enumeration *state, const int64_t *origin)
{
    const struct lattice *lattice = &state->lattice;
    __int128 limits[LATTICE_MAX_RANK];
    for (int k = lattice->rank - 1; k >= 0; k--) {
        struct axis *axis = &state->axes[k];
        __int128 span = absolute(position_of(state, k, origin)) + axis->radius + MAX_DRIFT;
        axis->step = along(lattice, k, lattice->basis[k]);
        if (axis->step <= 0 || !add_movement(lattice, k, k + 1, lattice->rank, limits, &span) ||
            span / axis->step >= INT64_MAX)
            return false;
        limits[k] = span / axis->step + 1;
    }
    for (int k = 0; k <= lattice->rank; k++) {
        __int128 drift = 0;
        if (!add_movement(lattice, k, 0, k, limits, &drift) || drift > MAX_DRIFT)
            return false;
        state->axes[k].drift = (int64_t)drift;
    }
    return true;
}

/*
 * Tilts `plane` towards a branch at `position` on axis k, and tells whether the branch is proved to miss the box. The
 * proof then holds for every position further from 0 as well.
 */
static bool separates(const struct enumeration *state, int k, __int128 position, const struct plane *plane,
                      struct plane *ret)
{
    const struct axis *axis = &state->axes[k];
    if (absolute(position) > axis->radius + axis->drift)
        return true;
    /* Dropping the low bits costs at most 1 for the position and 1 for each edge. */
    int64_t clearance = (((int64_t)absolute(position) - axis->drift) >> COARSE_BITS) - MAX_COORDINATES;
    int64_t weight = clearance > 0 ? clearance >> FACTOR_BITS : 0, factor = position < 0 ? -weight : weight;
    int64_t corner = 0;
    for (int i = 0; i <= state->lattice.rank; i++) {
        ret->edges[i] = plane->edges[i] + factor * axis->edges[i];
        corner += ret->edges[i] < 0 ? -ret->edges[i] : ret->edges[i];
    }
    ret->distance = plane->distance + weight * clearance;
    return ret->distance > corner;
}

/* The last choice needs no search: cuts the line through `point` along the first basis vector with the box. */
static enum ss_verdict cut_line(struct enumeration *state, const int64_t *point)
{
    const struct lattice *lattice = &state->lattice;
    __int128 low = -((__int128)1 << 65), high = -low;
    for (int i = 0; i <= lattice->rank; i++) {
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
    for (int i = 0; i <= lattice->rank; i++)
        state->solution[i] = (int64_t)(point[i] + low * lattice->basis[0][i]);
    return SS_OVERLAP;
}

/* Tries each z[k], working outwards from the middle of the box until both sides are cut off. */
static enum ss_verdict enumerate(struct enumeration *state, int k, const int64_t *point, const struct plane *plane)
{
    if (k == 0)
        return cut_line(state, point);
    __int128 step = state->axes[k].step, start = position_of(state, k, point);
    __int128 down = floor_divide(-start - 1, step), up = down + 1;
    bool down_open = true, up_open = true;
    while (down_open || up_open) {
        if (!spend(state->work, 1))
            return SS_UNDECIDED;
        bool upwards = !down_open || (up_open && start + up * step <= -(start + down * step));
        __int128 z = upwards ? up++ : down--;
        struct plane tilted;
        if (separates(state, k, start + z * step, plane, &tilted)) {
            *(upwards ? &up_open : &down_open) = false;
            continue;
        }
        int64_t next[MAX_COORDINATES] = {0};
        if (z != (int64_t)z || !add_multiple(state->lattice.rank, point, (int64_t)z, state->lattice.basis[k], next))
            return SS_UNDECIDED;
        enum ss_verdict verdict = enumerate(state, k - 1, next, &tilted);
        if (verdict != SS_DISJOINT)
            return verdict;
    }
    return SS_DISJOINT;
}

static enum ss_verdict find_point(struct enumeration *state)
{
    int rank = state->lattice.rank;
    if (!ss_lattice_reduce(&state->lattice, state->work))
        return SS_UNDECIDED;
    int64_t origin[MAX_COORDINATES] = {0};
    for (int i = 0; i <= rank; i++) {
        if (__builtin_add_overflow(state->lattice.origin[i], 0, &origin[i]))
            return SS_UNDECIDED;
        measure_axis(&state->lattice, i, &state->axes[i]);
    }
    if (!bound_drifts(state, origin))
        return SS_UNDECIDED;
    struct plane flat = {0}, plane;
    if (separates(state, rank, position_of(state, rank, origin), &flat, &plane))
        return SS_DISJOINT;
    return enumerate(state, rank - 1, origin, &plane);
}

enum ss_verdict ss_lattice_solve(const struct equation *equation, uint64_t *work)
{
    int rank = equation->count;
    uint64_t total = equation->slack;
    for (int k = 0; k < rank; k++)
        total += equation->terms[k].stride * equation->terms[k].bound;

    struct enumeration state;
    struct lattice *lattice = &state.lattice;
    state.work = work;
    lattice->rank = rank;
    lattice->origin[rank] = equation->target;
    if (__builtin_add_overflow(equation->slack, 0, &lattice->widths[rank]))
        return SS_UNDECIDED;
    /* The box holds only the values that the target leaves to each term; its corner waits in the terms. */
    for (int k = 0; k < rank; k++) {
        struct term *term = &equation->terms[k];
        struct range range = term_range(term, equation->target, total - term->stride * term->bound);
        if (range.low > range.high)
            return SS_DISJOINT;
        if (__builtin_sub_overflow(range.high, range.low, &lattice->widths[k]))
            return SS_UNDECIDED;
        term->value = range.low;
        lattice->origin[k] = lattice->widths[k] / 2;
        lattice->origin[rank] -= (lattice->origin[k] + range.low) * term->stride;
        for (int i = 0; i < rank; i++)
            lattice->basis[k][i] = i == k;
        lattice->basis[k][rank] = -(int64_t)term->stride;
    }

    enum ss_verdict verdict = find_point(&state);
    for (int k = 0; verdict == SS_OVERLAP && k < rank; k++)
        equation->terms[k].value += state.solution[k];
    return verdict;
}
