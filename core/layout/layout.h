/*
 * Everyday work on layouts, for the tracer, the analyzer and the tensor library alike.
 *
 * <stridescope/layout.h> says what a layout is. This header counts, broadcasts and visits its elements. All of it is
 * inline, since the loops are over a few dimensions and cost less than a call. Its neighbours answer harder questions:
 * order.h whether a loop reads what it has already written, and index_set.h which elements index arrays select.
 */
#pragma once

#include <stdlib.h>
#include <stridescope/layout.h>
#include <string.h>

/* A layout with room for its own dimensions, for building one up. */
struct layout_buffer {
    int64_t offset, itemsize;
    int rank;
    int64_t sizes[SS_MAX_RANK], strides[SS_MAX_RANK];
};

/* The result borrows from the buffer. */
static inline struct ss_layout buffer_layout(const struct layout_buffer *buffer)
{
    return (struct ss_layout){buffer->offset, buffer->itemsize, buffer->rank, buffer->sizes, buffer->strides};
}

/* Adds an innermost dimension. False if there is no room. */
static inline bool buffer_append(struct layout_buffer *buffer, int64_t size, int64_t stride)
{
    if (buffer->rank == SS_MAX_RANK)
        return false;
    buffer->sizes[buffer->rank] = size;
    buffer->strides[buffer->rank++] = stride;
    return true;
}

/* ---- Measuring ---- */

static inline int64_t saturated_product(int64_t a, int64_t b)
{
    return __builtin_mul_overflow(a, b, &a) ? INT64_MAX : a;
}

/* The number of elements, or INT64_MAX if that overflows. */
static inline int64_t layout_size(struct ss_layout layout)
{
    int64_t size = 1;
    for (int dim = 0; dim < layout.rank; dim++)
        size = saturated_product(size, layout.sizes[dim]);
    return size;
}

/* A malformed layout gets an empty span. */
static inline struct ss_span span_of(struct ss_layout layout)
{
    struct ss_span span;
    return ss_layout_span(&layout, &span) ? span : (struct ss_span){layout.offset, layout.offset};
}

/* False proves that they share no byte. True proves nothing: ask ss_overlap(). */
static inline bool layouts_may_meet(struct ss_layout a, struct ss_layout b)
{
    return ss_spans_meet(span_of(a), span_of(b));
}

static inline bool layouts_are_identical(struct ss_layout a, struct ss_layout b)
{
    return ss_layouts_are_identical(&a, &b);
}

/* Whether each stride steps over all that the smaller ones reach. True proves that no two indices share a byte. */
static inline bool strides_nest(const struct ss_layout *layout)
{
    for (int dim = 0; dim < layout->rank; dim++) {
        int64_t stride = labs(layout->strides[dim]), reach = layout->itemsize;
        for (int other = 0; other < layout->rank; other++)
            if (other != dim && labs(layout->strides[other]) <= stride)
                reach += (layout->sizes[other] - 1) * labs(layout->strides[other]);
        if (layout->sizes[dim] > 1 && stride < reach)
            return false;
    }
    return true;
}

/* ---- Broadcasting: shapes line up at their last dimension, and a size of 1 repeats to match any other ---- */

/* Finds the shape that two shapes broadcast to, and returns its rank, or -1 if there is none. `ret` may be `a`. */
static inline int broadcast_sizes(int a_rank, const int64_t *a, int b_rank, const int64_t *b, int64_t *ret)
{
    int rank = a_rank > b_rank ? a_rank : b_rank;
    for (int back = 1; back <= rank; back++) {
        int64_t first = back <= a_rank ? a[a_rank - back] : 1, second = back <= b_rank ? b[b_rank - back] : 1;
        if (first != second && first != 1 && second != 1)
            return -1;
        ret[rank - back] = first == 1 ? second : first;
    }
    return rank;
}

/* Extra leading dimensions of size 1 are dropped, as an assignment does. */
static inline bool sizes_broadcast_to(int rank, const int64_t *sizes, int target_rank, const int64_t *target)
{
    for (int back = 1; back <= rank; back++)
        if (sizes[rank - back] != 1 && (back > target_rank || sizes[rank - back] != target[target_rank - back]))
            return false;
    return true;
}

/*
 * Gives `layout` the sizes of `shape`, with a stride of 0 wherever it repeats. The result borrows `strides` and the
 * sizes of `shape`. False if it cannot be done.
 */
static inline bool layout_broadcast(const struct ss_layout *layout, const struct ss_layout *shape, int64_t *strides,
                                    struct ss_layout *ret)
{
    if (!sizes_broadcast_to(layout->rank, layout->sizes, shape->rank, shape->sizes))
        return false;
    int shift = shape->rank - layout->rank;
    for (int dim = 0; dim < shape->rank; dim++)
        strides[dim] = dim < shift || layout->sizes[dim - shift] == 1 ? 0 : layout->strides[dim - shift];
    *ret = (struct ss_layout){layout->offset, layout->itemsize, shape->rank, shape->sizes, strides};
    return true;
}

/* ---- Visiting elements in row-major order ---- */

static inline int64_t layout_address(const struct ss_layout *layout, const int64_t *index)
{
    int64_t address = layout->offset;
    for (int dim = 0; dim < layout->rank; dim++)
        address += index[dim] * layout->strides[dim];
    return address;
}

/* The address of the element that has `position` others before it. */
static inline int64_t layout_address_at(struct ss_layout layout, int64_t position)
{
    for (int dim = layout.rank - 1; dim >= 0 && position; dim--) {
        int64_t size = layout.sizes[dim], rest = position < size ? 0 : position / size;
        layout.offset += (position - rest * size) * layout.strides[dim];
        position = rest;
    }
    return layout.offset;
}

/* Steps to the next index. False after the last. */
static inline bool layout_next_index(const struct ss_layout *layout, int64_t *index)
{
    for (int dim = layout->rank - 1; dim >= 0; dim--) {
        if (++index[dim] < layout->sizes[dim])
            return true;
        index[dim] = 0;
    }
    return false;
}

struct layout_iterator {
    struct ss_layout layout; /* its offset is that of the next element */
    int64_t index[SS_MAX_RANK];
};

static inline void iterator_start(struct layout_iterator *iterator, struct ss_layout layout)
{
    iterator->layout = layout;
    memset(iterator->index, 0, (size_t)layout.rank * sizeof *iterator->index);
}

/* The address of the next element. After the last it starts again. */
static inline int64_t iterator_next(struct layout_iterator *iterator)
{
    struct ss_layout *layout = &iterator->layout;
    int64_t address = layout->offset;
    for (int dim = layout->rank - 1; dim >= 0; dim--) {
        layout->offset += layout->strides[dim];
        if (++iterator->index[dim] < layout->sizes[dim])
            break;
        layout->offset -= layout->sizes[dim] * layout->strides[dim];
        iterator->index[dim] = 0;
    }
    return address;
}
