/* Turns layouts into an equation, and its solution back into indices. */
#include <stridescope/overlap.h>

#include <string.h>

#include "core/solver/equation.h"

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* An insertion sort, since a layout read from its last dimension is usually in order already. */
static inline struct term *insert_term(struct term *terms, int *count, int64_t size, int64_t stride)
{
    struct term *place = &terms[(*count)++];
    for (; place > terms && place[-1].stride > magnitude(stride); place--)
        place[0] = place[-1];
    place->stride = magnitude(stride);
    place->bound = size - 1;
    return place;
}

static int64_t address_of(const struct ss_layout *layout, const int64_t *index)
{
    int64_t address = layout->offset;
    for (int dim = 0; dim < layout->rank; dim++)
        address += index[dim] * layout->strides[dim];
    return address;
}

static void clear_indices(struct ss_witness *witness, const struct ss_layout *a, const struct ss_layout *b)
{
    memset(witness->first, 0, a->rank * sizeof *witness->first);
    memset(witness->second, 0, b->rank * sizeof *witness->second);
}

static void set_shared_byte(struct ss_witness *witness, const struct ss_layout *a, const struct ss_layout *b)
{
    int64_t first = address_of(a, witness->first), second = address_of(b, witness->second);
    witness->byte = first > second ? first : second;
}

/* The first layout is walked up from its lowest byte and the second down from its highest, until they meet. */
static bool counts_backwards(int64_t stride, bool second)
{
    return (stride < 0) != second;
}

/* Measuring and collecting share one loop, because its mispredicted end costs as much as its body. */
static inline bool add_dimension(struct term *terms, int *count, struct ss_extent *extent,
                                 const struct ss_layout *layout, int dim, bool second)
{
    if (dim < 0 || layout->sizes[dim] == 1)
        return true;
    int64_t size = layout->sizes[dim], stride = layout->strides[dim];
    if (!ss_extent_grow(extent, size, stride))
        return false;
    if (stride != 0) {
        struct term *term = insert_term(terms, count, size, stride);
        term->value = counts_backwards(stride, second) ? size - 1 : 0;
        term->axis = dim + (second ? SS_MAX_RANK : 0);
    }
    return true;
}

/* Returns false if there is nothing to solve: a layout is empty or malformed, or the spans do not meet. */
static bool pair_equation(const struct ss_layout *a, const struct ss_layout *b, struct equation *ret)
{
    struct ss_extent extent_a, extent_b;
    if (!ss_extent_start(a, &extent_a) || !ss_extent_start(b, &extent_b))
        return false;
    int count = 0;
    for (int dim_a = a->rank - 1, dim_b = b->rank - 1; dim_a >= 0 || dim_b >= 0; dim_a--, dim_b--)
        if (!add_dimension(ret->terms, &count, &extent_a, a, dim_a, false) ||
            !add_dimension(ret->terms, &count, &extent_b, b, dim_b, true))
            return false;
    struct ss_span span_a, span_b;
    if (!ss_extent_place(extent_a, a->offset, &span_a) || !ss_extent_place(extent_b, b->offset, &span_b))
        return false;
    ret->count = count;
    ret->slack = (uint64_t)(a->itemsize - 1) + (uint64_t)(b->itemsize - 1);
    ret->target = (uint64_t)span_b.end - 1 - (uint64_t)span_a.begin;
    return ss_spans_meet(span_a, span_b);
}

static void pair_witness(const struct equation *equation, const struct ss_layout *a, const struct ss_layout *b,
                         struct ss_witness *ret)
{
    clear_indices(ret, a, b);
    for (int i = 0; i < equation->count; i++) {
        const struct term *term = &equation->terms[i];
        bool second = term->axis >= SS_MAX_RANK;
        int dim = term->axis % SS_MAX_RANK;
        uint64_t index =
            counts_backwards((second ? b : a)->strides[dim], second) ? term->bound - term->value : term->value;
        (second ? ret->second : ret->first)[dim] = (int64_t)index;
    }
    set_shared_byte(ret, a, b);
}

enum ss_verdict ss_overlap(const struct ss_layout *a, const struct ss_layout *b, uint64_t work_limit,
                           struct ss_witness *witness)
{
    struct term terms[MAX_TERMS];
    struct equation equation = {.terms = terms};
    if (!pair_equation(a, b, &equation)) {
        struct ss_span span;
        return ss_layout_span(a, &span) && ss_layout_span(b, &span) ? SS_DISJOINT : SS_UNDECIDED;
    }
    enum ss_verdict verdict = ss_equation_solve(&equation, witness != NULL, &work_limit);
    if (verdict == SS_OVERLAP && witness)
        pair_witness(&equation, a, b, witness);
    return verdict;
}

/* Splits the difference between two indices into the smallest two that have it. */
static void self_witness(const struct equation *equation, const struct ss_layout *layout, struct ss_witness *ret)
{
    clear_indices(ret, layout, layout);
    const struct term *leader = &equation->terms[equation->count - 1];
    for (const struct term *term = equation->terms; term <= leader; term++) {
        int64_t difference = (int64_t)(term == leader ? term->value + 1 : term->value - term->bound / 2);
        bool forwards = (difference > 0) == (layout->strides[term->axis] >= 0);
        (forwards == (layout->strides[leader->axis] >= 0) ? ret->second : ret->first)[term->axis] =
            (int64_t)magnitude(difference);
    }
    set_shared_byte(ret, layout, layout);
}

/*
 * Looks for two indices whose difference is at least 1 along `axes[leader]`, anything along the smaller strides and 0
 * along the larger ones. `extent` is the span of one item repeated along the smaller strides.
 */
static enum ss_verdict collide_along(const struct ss_layout *layout, const struct term *axes, int leader,
                                     uint64_t extent, uint64_t *work, struct ss_witness *witness)
{
    struct term terms[SS_MAX_RANK];
    for (int i = 0; i <= leader; i++) {
        terms[i].stride = axes[i].stride;
        terms[i].axis = axes[i].axis;
        terms[i].bound = i == leader ? axes[i].bound - 1 : 2 * axes[i].bound;
        terms[i].value = i == leader ? 0 : axes[i].bound;
    }
    struct equation equation = {
        .terms = terms,
        .count = leader + 1,
        .slack = 2 * (uint64_t)(layout->itemsize - 1),
        .target = extent - 1 - axes[leader].stride,
    };
    /* Below the item size, which only the smallest stride gets to be, neighbours collide: nothing to solve. */
    enum ss_verdict verdict = leader == 0 ? SS_OVERLAP : ss_equation_solve(&equation, witness != NULL, work);
    if (verdict == SS_OVERLAP && witness)
        self_witness(&equation, layout, witness);
    return verdict;
}

enum ss_verdict ss_self_overlap(const struct ss_layout *layout, uint64_t work_limit, struct ss_witness *witness)
{
    struct ss_span span;
    if (!ss_layout_span(layout, &span))
        return SS_UNDECIDED;
    if (span.begin == span.end)
        return SS_DISJOINT;

    struct term axes[SS_MAX_RANK];
    int count = 0;
    for (int dim = layout->rank - 1; dim >= 0; dim--)
        if (layout->sizes[dim] > 1)
            insert_term(axes, &count, layout->sizes[dim], layout->strides[dim])->axis = dim;

    /* A stride that clears everything below it cannot lead a collision. In a dense or sliced layout all do. */
    enum ss_verdict verdict = SS_DISJOINT;
    uint64_t extent = layout->itemsize;
    for (int i = 0; i < count && verdict != SS_OVERLAP; i++) {
        if (axes[i].stride < extent) {
            enum ss_verdict found = collide_along(layout, axes, i, extent, &work_limit, witness);
            verdict = found == SS_DISJOINT ? verdict : found;
        }
        extent += axes[i].stride * axes[i].bound;
    }
    return verdict;
}
