#include "core/solver/box.h"

#include <stddef.h>

#include "core/solver/enumerate.h"

bool ss_box_init(struct box *box, const struct equation *equation, enum solution_kind kind, uint64_t work)
{
    *box = (struct box){.equation = equation, .kind = kind, .unit = equation->terms[0].stride, .work = work};
    uint64_t total = equation->slack;
    for (int k = 0; k < equation->count; k++) {
        total += equation->terms[k].stride * equation->terms[k].bound;
        box->unit = gcd(equation->terms[k].stride, box->unit);
    }
    for (int k = 0; k < equation->count; k++) {
        const struct term *term = &equation->terms[k];
        box->ranges[k] = term_range(term, equation->target, total - term->stride * term->bound);
        if (box->ranges[k].low > box->ranges[k].high)
            return false;
    }
    return equation->target % box->unit <= equation->slack;
}

/*
 * Coordinates count from the low ends of the ranges. The rest counts in units, so that the box of aligned items is flat
 * in that coordinate. Returns false if a width outgrows 63 bits.
 */
static bool make_lattice(const struct box *box, struct lattice *ret)
{
    const struct equation *equation = box->equation;
    int rank = ret->rank = equation->count;
    ret->origin[rank] = equation->target / box->unit;
    for (int k = 0; k < rank; k++) {
        if (__builtin_sub_overflow(box->ranges[k].high, box->ranges[k].low, &ret->widths[k]))
            return false;
        uint64_t stride = equation->terms[k].stride / box->unit;
        ret->origin[k] = ret->widths[k] / 2;
        ret->origin[rank] -= (ret->origin[k] + box->ranges[k].low) * stride;
        for (int i = 0; i < rank; i++)
            ret->basis[k][i] = i == k;
        ret->basis[k][rank] = -(int64_t)stride;
    }
    uint64_t slack = (equation->slack - equation->target % box->unit) / box->unit;
    return !__builtin_add_overflow(slack, 0, &ret->widths[rank]);
}

enum ss_verdict ss_box_search(struct box *box, uint64_t patience)
{
    struct lattice lattice;
    if (!make_lattice(box, &lattice) || !ss_lattice_reduce(&lattice, &box->work))
        return SS_UNDECIDED;

    struct term *terms = box->equation->terms;
    int64_t given[LATTICE_MAX_RANK], point[LATTICE_MAX_RANK];
    for (int k = 0; box->kind == OTHER_SOLUTION && k < lattice.rank; k++)
        given[k] = (int64_t)(terms[k].value - box->ranges[k].low);
    uint64_t steps = min_u64(patience, box->work);
    box->work -= steps;
    enum ss_verdict verdict = ss_lattice_enumerate(&lattice, box->kind == OTHER_SOLUTION ? given : NULL, &steps, point);
    box->work += steps;
    for (int k = 0; verdict == SS_OVERLAP && k < lattice.rank; k++)
        terms[k].value = box->ranges[k].low + point[k];
    return verdict;
}

/* Searches one part of term k's range. If that part is empty the range becomes `rest`; otherwise it stays as it was. */
static enum ss_verdict rule_out(struct box *box, int k, struct range part, struct range rest, uint64_t patience)
{
    struct range whole = box->ranges[k];
    box->ranges[k] = part;
    enum ss_verdict verdict = ss_box_search(box, patience);
    box->ranges[k] = verdict == SS_DISJOINT ? rest : whole;
    return verdict;
}

bool ss_box_shave(struct box *box, int k, uint64_t patience)
{
    enum ss_verdict verdict = SS_DISJOINT;
    while (verdict == SS_DISJOINT && worth_shaving(box->ranges[k])) {
        struct range lower = box->ranges[k], upper = lower;
        lower.high = lower.low + (lower.high - lower.low) / 2;
        upper.low = lower.high + 1;
        verdict = rule_out(box, k, lower, upper, patience);
        if (verdict == SS_UNDECIDED)
            verdict = rule_out(box, k, upper, lower, patience);
    }
    return verdict == SS_OVERLAP;
}
