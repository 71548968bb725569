/*
 * Every overlap question is one bounded linear equation over the integers:
 *
 *     stride[0] * x[0] + stride[1] * x[1] + ... + rest = target,    0 <= x[i] <= bound[i],    0 <= rest <= slack
 *
 * The slack stands for the bytes inside the two items. Strides are positive, ascending and below 2^63. The largest
 * left side fits 64 unsigned bits, because each layout's span fits 63, and the target does not exceed it; so no partial
 * sum overflows.
 */
#pragma once

#include <stridescope/overlap.h>

enum { MAX_TERMS = 2 * SS_MAX_RANK };

struct term {
    uint64_t stride, bound;
    uint64_t value; /* going in, the x to prefer where the choice is free; coming out, the solution */
    int axis;       /* the caller's name for this term */
};

struct equation {
    struct term *terms;
    int count;
    uint64_t slack, target;
};

/* Answers SS_OVERLAP if there is a solution, and fills in the values if asked to. Takes its steps out of `*work`. */
enum ss_verdict ss_equation_solve(const struct equation *equation, bool want_values, uint64_t *work);

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t gcd(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

/* From `low` to `high`, both included; empty if low > high. */
struct range {
    uint64_t low, high;
};

/* The values of a term that leave between 0 and `room` of `target` to the others. */
static inline struct range term_range(const struct term *term, uint64_t target, uint64_t room)
{
    return (struct range){
        .low = target > room ? (target - room - 1) / term->stride + 1 : 0,
        .high = min_u64(term->bound, target / term->stride),
    };
}

/* Takes `steps` out of `*work`, if that many are left. */
static inline bool spend(uint64_t *work, uint64_t steps)
{
    if (*work < steps)
        return false;
    *work -= steps;
    return true;
}
