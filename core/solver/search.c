#include "core/solver/search.h"

#include <assert.h>

#include "core/solver/lattice.h"

static const uint64_t NEVER = UINT64_MAX;

struct search {
    struct term *terms;
    uint64_t slack, work;
    int lattice_level; /* the terms from this one down are offered to the lattice; -1 for none */
    int known_divisors;
    uint64_t room[MAX_TERMS];     /* the most that the slack and the terms below each level add up to */
    uint64_t divisors[MAX_TERMS]; /* the greatest common divisor of the strides below each level */
};

/* Computed on demand: most searches never branch. */
static uint64_t divisor_below(struct search *search, int level)
{
    for (int i = search->known_divisors; i < level; i++) {
        search->divisors[i + 1] = gcd(search->terms[i].stride, search->divisors[i]);
        search->known_divisors = i + 1;
    }
    return search->divisors[level];
}

/*
 * The least t <= limit with `step * t % modulus` in `window`, or NEVER. Needs 0 < low <= high < modulus, and that
 * step * limit fits. If the first lap misses, the number of laps answers the same question modulo `step`, as in Euclid.
 */
static uint64_t first_hit(uint64_t step, uint64_t modulus, struct range window, uint64_t limit)
{
    if (step * limit < window.low)
        return NEVER;
    uint64_t first = (window.low - 1) / step + 1;
    if (step * first <= window.high)
        return first;
    struct range missed_by = {step * first - window.high, step * first - window.low};
    uint64_t laps = first_hit(modulus % step, step, missed_by, (step * limit - window.low) / modulus);
    return laps == NEVER ? NEVER : (window.low + modulus * laps - 1) / step + 1;
}

/* How often `stride` must be added to `rest` to come within the slack of a multiple of `divisor`, or NEVER. */
static uint64_t steps_to_multiple(uint64_t rest, uint64_t stride, uint64_t divisor, uint64_t slack, uint64_t limit)
{
    if (divisor - 1 <= slack || rest % divisor <= slack)
        return 0;
    uint64_t gap = divisor - rest % divisor;
    return first_hit(stride % divisor, divisor, (struct range){gap, gap + slack}, limit);
}

static enum ss_verdict descend(struct search *search, int level, uint64_t target);

/* Tries a term's values from high to low. At level 1 the first that passes the divisor test is a solution. */
static enum ss_verdict scan(struct search *search, int level, uint64_t target, struct range range)
{
    struct term *term = &search->terms[level];
    uint64_t divisor = divisor_below(search, level);
    for (uint64_t value = range.high;; value--) {
        if (!spend(&search->work, 1))
            return SS_UNDECIDED;
        uint64_t skip =
            steps_to_multiple(target - term->stride * value, term->stride, divisor, search->slack, value - range.low);
        if (skip == NEVER)
            return SS_DISJOINT;
        value -= skip;
        term->value = value;
        enum ss_verdict verdict = descend(search, level - 1, target - term->stride * value);
        if (verdict != SS_DISJOINT || value == range.low)
            return verdict;
    }
}

/* Starts with the value that leaves the lower terms half of their room, where their sums lie thickest. */
static enum ss_verdict branch(struct search *search, int level, uint64_t target, struct range range)
{
    if (level == 1)
        return scan(search, level, target, range);
    uint64_t middle = term_range(&search->terms[level], target, search->room[level] / 2).low;
    middle = min_u64(middle, range.high);
    enum ss_verdict verdict = scan(search, level, target, (struct range){range.low, middle});
    if (verdict != SS_DISJOINT || middle == range.high)
        return verdict;
    return scan(search, level, target, (struct range){middle + 1, range.high});
}

static enum ss_verdict descend(struct search *search, int level, uint64_t target)
{
    for (; level >= 0; level--) {
        if (level == search->lattice_level) {
            struct equation lower = {search->terms, level + 1, search->slack, target};
            enum ss_verdict verdict = ss_lattice_solve(&lower, ANY_SOLUTION, &search->work);
            if (verdict != SS_UNDECIDED)
                return verdict;
        }
        struct term *term = &search->terms[level];
        struct range range = term_range(term, target, search->room[level]);
        if (range.low > range.high)
            return SS_DISJOINT;
        if (range.low < range.high && level > 0)
            return branch(search, level, target, range);
        term->value = range.low;
        target -= term->stride * range.low;
    }
    return SS_OVERLAP;
}

static enum ss_verdict attempt(struct search *search, const struct equation *equation, uint64_t steps, uint64_t *work)
{
    search->work = steps;
    enum ss_verdict verdict = descend(search, equation->count - 1, equation->target);
    *work -= steps - search->work;
    return verdict;
}

enum ss_verdict ss_search(const struct equation *equation, uint64_t *work)
{
    assert(equation->count >= 1 && equation->count <= MAX_TERMS);
    struct search search; /* no initialiser: clearing the arrays would cost more than most searches */
    search.terms = equation->terms;
    search.slack = equation->slack;
    search.lattice_level = -1;
    search.known_divisors = 0;
    search.divisors[0] = 0;
    search.room[0] = equation->slack;
    for (int i = 1; i < equation->count; i++)
        search.room[i] = search.room[i - 1] + equation->terms[i - 1].stride * equation->terms[i - 1].bound;

    enum ss_verdict verdict = attempt(&search, equation, min_u64(*work, QUICK_WORK), work);
    if (verdict != SS_UNDECIDED || *work == 0)
        return verdict;
    search.lattice_level = (equation->count < LATTICE_MAX_RANK ? equation->count : LATTICE_MAX_RANK) - 1;
    return attempt(&search, equation, *work, work);
}
