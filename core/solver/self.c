/*
 * Whether a layout overlaps itself: whether some difference of two indices, other than zero, moves an item by less than
 * its size. A difference's leader is the axis of the largest stride along which it is not zero. The two indices can
 * change places, so it is taken to be positive there.
 */
#include <stridescope/overlap.h>

#include "core/solver/lattice.h"
#include "core/solver/search.h"
#include "core/solver/views.h"

struct question {
    const struct ss_layout *layout;
    struct ss_witness *witness;
    int count;
    struct term axes[SS_MAX_RANK]; /* the dimensions of more than one element, by ascending stride */
};

/*
 * The equation for differences of at least `least` along axis `top`, anything along the smaller strides and 0 along the
 * larger ones. The terms start at the smallest such difference.
 */
static void difference_equation(const struct question *question, int top, uint64_t least, struct equation *ret)
{
    const struct term *axes = question->axes;
    uint64_t inside_item = question->layout->itemsize - 1;
    ret->count = top + 1;
    ret->slack = 2 * inside_item;
    ret->target = inside_item - least * axes[top].stride;
    for (int i = 0; i < top; i++) {
        ret->terms[i] = (struct term){axes[i].stride, 2 * axes[i].bound, axes[i].bound, axes[i].axis};
        ret->target += axes[i].stride * axes[i].bound;
    }
    ret->terms[top] = (struct term){axes[top].stride, axes[top].bound - least, 0, axes[top].axis};
}

/* Splits a solution of difference_equation() into the smallest two indices that have this difference. */
static void set_witness(const struct question *question, const struct equation *equation, uint64_t least)
{
    const struct ss_layout *layout = question->layout;
    struct ss_witness *witness = question->witness;
    clear_indices(witness, layout, layout);
    const struct term *top = &equation->terms[equation->count - 1];
    for (const struct term *term = equation->terms; term <= top; term++) {
        int64_t difference = (int64_t)(term == top ? term->value + least : term->value - term->bound / 2);
        bool forwards = (difference > 0) == (layout->strides[term->axis] >= 0);
        (forwards == (layout->strides[top->axis] >= 0) ? witness->second : witness->first)[term->axis] =
            (int64_t)magnitude(difference);
    }
    set_shared_byte(witness, layout, layout);
}

static enum ss_verdict try_leader(const struct question *question, int leader, uint64_t *work)
{
    struct term terms[SS_MAX_RANK];
    struct equation equation = {.terms = terms};
    difference_equation(question, leader, 1, &equation);
    /* Below the item size, which only the smallest stride gets to be, neighbours collide: nothing to solve. */
    enum ss_verdict verdict = leader == 0 ? SS_OVERLAP : ss_equation_solve(&equation, question->witness != NULL, work);
    if (verdict == SS_OVERLAP && question->witness)
        set_witness(question, &equation, 1);
    return verdict;
}

/* A stride that clears everything below it cannot lead a collision. In a dense or sliced layout all do. */
static inline enum ss_verdict try_each_leader(const struct question *question, uint64_t *work)
{
    enum ss_verdict verdict = SS_DISJOINT;
    uint64_t extent = question->layout->itemsize;
    for (int i = 0; i < question->count && verdict != SS_OVERLAP; i++) {
        const struct term *axis = &question->axes[i];
        if (axis->stride < extent) {
            enum ss_verdict found = try_leader(question, i, work);
            verdict = found == SS_DISJOINT ? verdict : found;
        }
        extent += axis->stride * axis->bound;
    }
    return verdict;
}

/* One lattice holds the differences of every leader, which saves reducing one for each. */
static enum ss_verdict try_all_leaders(const struct question *question, uint64_t *work)
{
    if (question->count > LATTICE_MAX_RANK)
        return SS_UNDECIDED;
    struct term terms[LATTICE_MAX_RANK];
    struct equation equation = {.terms = terms};
    difference_equation(question, question->count - 1, 0, &equation);
    enum ss_verdict verdict = ss_lattice_solve(&equation, OTHER_SOLUTION, work);
    if (verdict == SS_OVERLAP && question->witness)
        set_witness(question, &equation, 0);
    return verdict;
}

enum ss_verdict ss_self_overlap(const struct ss_layout *layout, uint64_t work_limit, struct ss_witness *witness)
{
    struct ss_span span;
    if (!ss_layout_span(layout, &span))
        return SS_UNDECIDED;
    if (span.begin == span.end)
        return SS_DISJOINT;

    struct question question; /* no initialiser: clearing the axes would cost more than most answers */
    question.layout = layout;
    question.witness = witness;
    question.count = 0;
    for (int dim = layout->rank - 1; dim >= 0; dim--)
        if (layout->sizes[dim] > 1)
            insert_term(question.axes, &question.count, layout->sizes[dim], layout->strides[dim])->axis = dim;

    uint64_t quick_work = min_u64(work_limit, QUICK_WORK), work = work_limit - quick_work;
    enum ss_verdict verdict = try_each_leader(&question, &quick_work);
    if (verdict == SS_UNDECIDED && work)
        verdict = try_all_leaders(&question, &work);
    return verdict == SS_UNDECIDED ? try_each_leader(&question, &work) : verdict;
}
