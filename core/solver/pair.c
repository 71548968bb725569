/* Whether two layouts share a byte, as one equation. */
#include <stridescope/overlap.h>

#include "core/solver/views.h"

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
