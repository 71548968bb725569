#include "core/solver/reduce.h"

#include <assert.h>

/* How hard one pass over the basis tries. */
struct effort {
    double gain_below; /* a vector moves forwards if that shrinks the basis's potential below this share */
    int reach;         /* by at most this many places; 1 is plain LLL */
};

/* A rough pass does most of the shortening in few exchanges. */
static const struct effort ROUGH = {0.6, 1};

/* The enumeration grows so fast with the rank that larger lattices repay a better basis. */
static struct effort final_effort(int rank)
{
    return (struct effort){0.99, rank > 20 ? rank : 1};
}

/* Shadows beyond the reach decide nothing, and are rounded away only to keep the numbers small. */
static const double LONGEST_SHADOW = 32;

/* Strides have more bits than a double can cancel, so the last coordinate gains this much weight in each round. */
static const double GAIN_PER_ROUND = 0x1p28;

/* The Gram-Schmidt form of the weighted basis. */
struct frame {
    double weights[MAX_COORDINATES];
    double heights[MAX_COORDINATES][MAX_COORDINATES]; /* vector k less its shadows on the heights before it */
    double squares[LATTICE_MAX_RANK];                 /* the squared lengths of the heights */
    double shadows[MAX_COORDINATES][LATTICE_MAX_RANK];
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

/*
 * Takes each height's shadow off all later vectors at once, since those steps need not wait for each other. The way
 * from the middle of the box to the origin goes along as vector `rank`.
 */
static void orthogonalise(const struct lattice *lattice, struct frame *frame)
{
    int rank = lattice->rank;
    for (int k = 0; k < rank; k++)
        for (int i = 0; i <= rank; i++)
            frame->heights[k][i] = (double)lattice->basis[k][i] * frame->weights[i];
    for (int i = 0; i <= rank; i++)
        frame->heights[rank][i] = ((double)lattice->origin[i] - (double)lattice->widths[i] / 2) * frame->weights[i];

    for (int j = 0; j < rank; j++) {
        const double *height = frame->heights[j];
        frame->squares[j] = dot(rank, height, height);
        for (int k = j + 1; k <= rank; k++)
            frame->shadows[k][j] = dot(rank, frame->heights[k], height) / frame->squares[j];
        for (int k = j + 1; k <= rank; k++) {
            double shadow = frame->shadows[k][j];
            for (int i = 0; i <= rank; i++)
                frame->heights[k][i] -= shadow * height[i];
        }
    }
}

/* Rounds shadow `j` of a vector away, and returns how many times basis vector `j` must be taken off it to match. */
static int64_t round_shadow(const struct frame *frame, double *shadows, int j)
{
    int64_t times = nearest(shadows[j]);
    for (int i = 0; i < j; i++)
        shadows[i] -= (double)times * frame->shadows[j][i];
    shadows[j] -= (double)times;
    return times;
}

/* Takes `times` basis vector j off basis vector k. Returns false on overflow. */
static bool subtract_multiple(struct lattice *lattice, int k, int64_t times, int j)
{
    bool overflow = false;
    for (int i = 0; i <= lattice->rank; i++) {
        int64_t product, difference;
        overflow |= __builtin_mul_overflow(times, lattice->basis[j][i], &product);
        overflow |= __builtin_sub_overflow(lattice->basis[k][i], product, &difference);
        lattice->basis[k][i] = difference;
    }
    return !overflow;
}

/* Rounds away the shadows of vector k on heights `from` to `to` - 1 that exceed `longest`. */
static inline bool shorten(struct lattice *lattice, struct frame *frame, int k, int from, int to, double longest)
{
    for (int j = to - 1; j >= from; j--) {
        if (__builtin_fabs(frame->shadows[k][j]) <= longest)
            continue;
        int64_t times = round_shadow(frame, frame->shadows[k], j);
        if (!subtract_multiple(lattice, k, times, j))
            return false;
    }
    return true;
}

/* Exchanges vectors k - 1 and k. The shadows and squares follow; the heights go stale. */
static void exchange(struct lattice *lattice, struct frame *frame, int k)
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
    double old_shadow = frame->shadows[k][k - 1];
    double new_square = frame->squares[k] + old_shadow * old_shadow * frame->squares[k - 1];
    double ratio = frame->squares[k - 1] / new_square, new_shadow = old_shadow * ratio;
    frame->shadows[k][k - 1] = new_shadow;
    frame->squares[k] *= ratio;
    frame->squares[k - 1] = new_square;
    for (int later = k + 1; later < lattice->rank; later++) {
        double *shadows = frame->shadows[later], on_k = shadows[k];
        shadows[k] = shadows[k - 1] - old_shadow * on_k;
        shadows[k - 1] = on_k + new_shadow * shadows[k];
    }
}

/*
 * The place, from `first` to k, where vector k gives the least potential: the product of the squared volumes that the
 * first 1, 2, 3, ... vectors span. This is the rule of PotLLL.
 */
static int best_place(const struct frame *frame, int first, int k, double gain_below)
{
    int place = k;
    double square = frame->squares[k], gain = 1;
    for (int j = k - 1; j >= first; j--) {
        square += frame->shadows[k][j] * frame->shadows[k][j] * frame->squares[j];
        gain *= square / frame->squares[j];
        if (gain < gain_below) {
            gain_below = gain;
            place = j;
        }
    }
    return place;
}

static bool shorten_basis(struct lattice *lattice, struct frame *frame, struct effort effort, uint64_t *work)
{
    for (int k = 1; k < lattice->rank;) {
        int first = k > effort.reach ? k - effort.reach : 0;
        if (!spend(work, 1) || !shorten(lattice, frame, k, first, k, 0.5))
            return false;
        int place = best_place(frame, first, k, effort.gain_below);
        if (place < k) {
            for (; k > place; k--)
                exchange(lattice, frame, k);
            k += k == 0;
        } else if (!shorten(lattice, frame, k++, 0, first, LONGEST_SHADOW)) {
            return false;
        }
    }
    return true;
}

/* Babai's nearest plane. At most 4 rounds of 40 terms below 2^115 are added, so the origin cannot overflow. */
static void centre_origin(struct lattice *lattice, struct frame *frame)
{
    for (int j = lattice->rank - 1; j >= 0; j--) {
        int64_t times = round_shadow(frame, frame->shadows[lattice->rank], j);
        for (int i = 0; i <= lattice->rank; i++)
            lattice->origin[i] -= (__int128)times * lattice->basis[j][i];
    }
}

static void set_direction(struct lattice *lattice, const struct frame *frame, int k, const double *direction)
{
    double scale = 1 / square_root(dot(lattice->rank, direction, direction));
    for (int i = 0; i <= lattice->rank; i++) {
        double cosine = __builtin_fabs(direction[i] * scale) < 1.5 ? direction[i] * scale : 0; /* NaN too */
        lattice->directions[k][i] = (int64_t)(cosine * frame->weights[i] * (double)(1LL << (DIRECTION_BITS - 1)));
    }
}

/* Renews the frame from the exact integers, which sheds the rounding errors of a pass. */
static bool refresh(struct lattice *lattice, struct frame *frame, uint64_t *work)
{
    if (!spend(work, (uint64_t)lattice->rank * lattice->rank))
        return false;
    orthogonalise(lattice, frame);
    centre_origin(lattice, frame);
    return true;
}

bool ss_lattice_reduce(struct lattice *lattice, uint64_t *work)
{
    int rank = lattice->rank;
    assert(rank >= 1 && rank <= LATTICE_MAX_RANK);
    struct frame frame;
    double normal[MAX_COORDINATES], longest = 1;
    for (int i = 0; i <= rank; i++) {
        frame.weights[i] = 1 / ((double)lattice->widths[i] + 1);
        normal[i] = (i < rank ? -(double)lattice->basis[i][rank] : 1) / frame.weights[i];
        longest = normal[i] > longest ? normal[i] : longest;
    }

    double full_weight = frame.weights[rank], weight = 1 / longest;
    do {
        weight = weight * GAIN_PER_ROUND < full_weight ? weight * GAIN_PER_ROUND : full_weight;
        frame.weights[rank] = weight;
        if (!refresh(lattice, &frame, work) || !shorten_basis(lattice, &frame, ROUGH, work))
            return false;
    } while (weight < full_weight);
    if (!shorten_basis(lattice, &frame, final_effort(rank), work) || !refresh(lattice, &frame, work))
        return false;
    for (int k = 0; k <= rank; k++)
        set_direction(lattice, &frame, k, k < rank ? frame.heights[k] : normal);
    return true;
}
