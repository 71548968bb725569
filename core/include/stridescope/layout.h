/*
 * A layout says which bytes a strided view touches: element (i0, i1, ...) is the `itemsize` bytes at
 * offset + i0 * strides[0] + i1 * strides[1] + ...
 *
 * Everything is in bytes. Strides may be zero or negative. The offset may count from a storage's start or be an
 * address, as long as the layouts being compared agree. A layout borrows its two arrays.
 */
#ifndef STRIDESCOPE_LAYOUT_H
#define STRIDESCOPE_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

#define SS_API __attribute__((visibility("default")))

/* The most dimensions that NumPy and PyTorch's kernels accept. */
enum { SS_MAX_RANK = 64 };

struct ss_layout {
    int64_t offset;
    int64_t itemsize;
    int rank;
    const int64_t *sizes;
    const int64_t *strides;
};

/* The bytes from `begin` up to, not including, `end`. */
struct ss_span {
    int64_t begin, end;
};

/* The steps of ss_layout_span(), for callers that walk the dimensions anyway. Each returns false if it cannot go on. */
struct ss_extent {
    int64_t length, below; /* `below` of the bytes lie before the offset */
};

static inline bool ss_extent_start(const struct ss_layout *layout, struct ss_extent *ret)
{
    ret->length = layout->itemsize;
    ret->below = 0;
    return layout->rank >= 0 && layout->rank <= SS_MAX_RANK && layout->itemsize >= 1;
}

static inline bool ss_extent_grow(struct ss_extent *extent, int64_t size, int64_t stride)
{
    int64_t reach;
    if (size < 1 || __builtin_mul_overflow(size - 1, stride, &reach))
        return false;
    if (__builtin_expect(reach < 0, 0)) {
        if (__builtin_sub_overflow((int64_t)0, reach, &reach) ||
            __builtin_add_overflow(extent->below, reach, &extent->below))
            return false;
    }
    return !__builtin_add_overflow(extent->length, reach, &extent->length);
}

static inline bool ss_extent_place(struct ss_extent extent, int64_t offset, struct ss_span *ret)
{
    return !__builtin_sub_overflow(offset, extent.below, &ret->begin) &&
           !__builtin_add_overflow(ret->begin, extent.length, &ret->end);
}

/* Whether a size is zero and none is negative. */
static inline bool ss_layout_is_empty(const struct ss_layout *layout)
{
    bool empty = false;
    for (int dim = 0; dim < layout->rank; dim++) {
        if (layout->sizes[dim] < 0)
            return false;
        empty |= layout->sizes[dim] == 0;
    }
    return empty;
}

/*
 * Finds the smallest span that holds every element; it has no length when there is no element. Returns false for a
 * malformed layout: a rank or item size out of range, a negative size, or a span that does not fit 64 bits.
 */
static inline bool ss_layout_span(const struct ss_layout *layout, struct ss_span *ret)
{
    ret->begin = ret->end = layout->offset;
    struct ss_extent extent;
    if (!ss_extent_start(layout, &extent))
        return false;
    for (int dim = 0; dim < layout->rank; dim++)
        if (!ss_extent_grow(&extent, layout->sizes[dim], layout->strides[dim]))
            return ss_layout_is_empty(layout);
    return ss_extent_place(extent, layout->offset, ret);
}

/* Whether they have the same elements in the same order. Dimensions of size 1 do not count. */
static inline bool ss_layouts_are_identical(const struct ss_layout *a, const struct ss_layout *b)
{
    if (a->offset != b->offset || a->itemsize != b->itemsize)
        return false;
    for (int i = 0, j = 0;; i++, j++) {
        while (i < a->rank && a->sizes[i] == 1)
            i++;
        while (j < b->rank && b->sizes[j] == 1)
            j++;
        if (i == a->rank || j == b->rank)
            return i == a->rank && j == b->rank;
        if (a->sizes[i] != b->sizes[j] || a->strides[i] != b->strides[j])
            return false;
    }
}

/* Whether two spans share a byte. Layouts whose spans do not meet are disjoint; the converse is false. */
static inline bool ss_spans_meet(struct ss_span a, struct ss_span b)
{
    return (a.begin > b.begin ? a.begin : b.begin) < (a.end < b.end ? a.end : b.end);
}

#endif
