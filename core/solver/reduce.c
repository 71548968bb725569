#include "core/solver/reduce.h"

#include <assert.h>

/* Lovász's constant: two vectors change places if that shrinks the earlier one's squared height below this share. */
static const double SWAP_BELOW = 0.75;

/* Strides have more bits than a double can cancel, so the last coordinate gains this much weight in each round. */
static const double GAIN_PER_ROUND = 0x1p28;

/* The Gram-Schmidt form of the weighted basis. */
struct frame {
    double weights[MAX_COORDINATES];
    double heights[MAX_COORDINATES][MAX_COORDINATES]; /* vector k less its shadows on the heights before it */
    double squares[LATTICE_MAX_RANK];                 /* the squared lengths of the heights */
    double shadows[LATTICE_MAX_RANK][LATTICE_MAX_RANK];
};

static double dot(int rank, const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i <= rank; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Rounds to a near integer. Any multiple keeps the lattice the same, so absurd values, NaN included, become 0. */
static int64_t nearest(double value)
{
    return __builtin_fabs(value) < 0x1p52 ? (int64_t)(value + __builtin_copysign(0.5, value)) : 0;
}

/* Heron's method, which spares every user of the solver a link to libm. */
static double square_root(double value)
{
    union {
        double real;
        uint64_t bits;
    } root = {value}, one = {1};
    root.bits = root.bits / 2 + one.bits / 2; /* halves the exponent */
    for (int round = 0; round < 3; round++)
        root.real = (root.real + value / root.real) / 2;
    return root.real;
}

/* Removes from `vector` its shadows on the first `count` heights, and keeps their sizes. */
static void remove_shadows(const struct frame *frame, int rank, int count, double *vector, double *shadows)
{
    for (int j = 0; j < count; j++) {
        double shadow = dot(rank, vector, frame->heights[j]) / frame->squares[j];
        for (int i = 0; i <= rank; i++)
            vector[i] -= shadow * frame->heights[j][i];
        shadows[j] = shadow;
    }
}

static void orthogonalise(const struct lattice *lattice, struct frame *frame)
{
    for (int k = 0; k < lattice->rank; k++) {
        double *height = frame->heights[k];
        for (int i = 0; i <= lattice->rank; i++)
            height[i] = (double)lattice->basis[k][i] * frame->weights[i];
        remove_shadows(frame, lattice->rank, k, height, frame->shadows[k]);
        frame->squares[k] = dot(lattice->rank, height, height);
    }
}

/* Rounds shadow `j` of a vector away, and returns how many times basis vector `j` must be taken off it to match. */
static int64_t round_shadow(const struct frame *frame, double *shadows, int j)
{
    if (__builtin_fabs(shadows[j]) <= 0.5)
        return 0;
    int64_t times = nearest(shadows[j]);
    for (int i = 0; i < j; i++)
        shadows[i] -= (double)times * frame->shadows[j][i];
    shadows[j] -= (double)times;
    return times;
}

static bool shorten(struct lattice *lattice, struct frame *frame, int k, int j)
{
    int64_t times = round_shadow(frame, frame->shadows[k], j);
    return times == 0 || add_multiple(lattice->rank, lattice->basis[k], -times, lattice->basis[j], lattice->basis[k]);
}

/* Exchanges vectors k - 1 and k. The shadows and squares follow; the heights go stale. */
static void exchange(struct lattice *lattice, struct frame *frame, int k, double new_square)
{
    for (int i = 0; i <= lattice->rank; i++) {
        int64_t entry = lattice->basis[k][i];
        lattice->basis[k][i] = lattice->basis[k - 1][i];
        lattice->basis[k - 1][i] = entry;
    }
    for (int j = 0; j < k - 1; j++) {
        double shadow = frame->shadows[k][j];
        frame->shadows[k][j] = frame->shadows[k - 1][j];
        frame->shadows[k - 1][j] = shadow;
    }
    double ratio = frame->squares[k - 1] / new_square;
    double old_shadow = frame->shadows[k][k - 1], new_shadow = old_shadow * ratio;
    frame->shadows[k][k - 1] = new_shadow;
    frame->squares[k] *= ratio;
    frame->squares[k - 1] = new_square;
    for (int later = k + 1; later < lattice->rank; later++) {
        double *shadows = frame->shadows[later], on_k = shadows[k];
        shadows[k] = shadows[k - 1] - old_shadow * on_k;
        shadows[k - 1] = on_k + new_shadow * shadows[k];
    }
}

static bool shorten_basis(struct lattice *lattice, struct frame *frame, uint64_t *work)
{
    for (int k = 1; k < lattice->rank;) {
        if (!spend(work, 1) || !shorten(lattice, frame, k, k - 1))
            return false;
        double shadow = frame->shadows[k][k - 1];
        double new_square = frame->squares[k] + shadow * shadow * frame->squares[k - 1];
        if (new_square < SWAP_BELOW * frame->squares[k - 1]) {
            exchange(lattice, frame, k, new_square);
            k -= k > 1;
            continue;
        }
        for (int j = k - 2; j >= 0; j--)
            if (!shorten(lattice, frame, k, j))
                return false;
        k++;
    }
    return true;
}

/* Babai's nearest plane. At most 3 rounds of 24 terms below 2^115 are added, so the origin cannot overflow. */
static void centre_origin(struct lattice *lattice, const struct frame *frame)
{
    double offset[MAX_COORDINATES], shadows[LATTICE_MAX_RANK];
    for (int i = 0; i <= lattice->rank; i++)
        offset[i] = ((double)lattice->origin[i] - (double)lattice->widths[i] / 2) * frame->weights[i];
    remove_shadows(frame, lattice->rank, lattice->rank, offset, shadows);
    for (int j = lattice->rank - 1; j >= 0; j--) {
        int64_t times = round_shadow(frame, shadows, j);
        for (int i = 0; i <= lattice->rank; i++)
            lattice->origin[i] -= (__int128)times * lattice->basis[j][i];
    }
}

static void set_axes(struct lattice *lattice, const struct frame *frame)
{
    for (int k = 0; k <= lattice->rank; k++) {
        const double *height = frame->heights[k];
        double scale = 1 / square_root(dot(lattice->rank, height, height));
        for (int i = 0; i <= lattice->rank; i++) {
            double cosine = __builtin_fabs(height[i] * scale) < 2 ? height[i] * scale : 0; /* NaN too */
            lattice->axes[k][i] = (int64_t)(cosine * frame->weights[i] * (double)(1LL << (AXIS_BITS - 1)));
        }
    }
}

bool ss_lattice_reduce(struct lattice *lattice, uint64_t *work)
{
    int rank = lattice->rank;
    assert(rank >= 1 && rank <= LATTICE_MAX_RANK);
    struct frame frame;
    double *normal = frame.heights[rank], longest = 1;
    for (int i = 0; i <= rank; i++) {
        frame.weights[i] = 1 / ((double)lattice->widths[i] + 1);
        normal[i] = (i < rank ? -(double)lattice->basis[i][rank] : 1) / frame.weights[i];
        longest = normal[i] > longest ? normal[i] : longest;
    }

    double full_weight = frame.weights[rank], weight = 1 / longest;
    do {
        weight = weight * GAIN_PER_ROUND < full_weight ? weight * GAIN_PER_ROUND : full_weight;
        frame.weights[rank] = weight;
        orthogonalise(lattice, &frame);
        if (!spend(work, (uint64_t)rank * rank) || !shorten_basis(lattice, &frame, work))
            return false;
        orthogonalise(lattice, &frame);
        centre_origin(lattice, &frame);
    } while (weight < full_weight);
    set_axes(lattice, &frame);
    return true;
}
