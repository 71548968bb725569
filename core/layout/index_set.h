/*
 * An index set is the elements that index arrays and masks select, as in `x[rows, columns]` or `x[mask]`.
 *
 * Each subscript selects within its own dimensions of `x`, which are its target. The subscripts are broadcast against
 * each other and against `walk`, with a mask standing for the list of its true positions. Each position in the common
 * shape gives one offset from the first element of `x`:
 *
 *     struct index_set set;
 *     index_set_init(&set);
 *     index_set_add(&set, INDEX_SIGNED, values, target), ...
 *     if (index_set_prepare(&set, most_steps))
 *         for (int64_t position = 0, offset; position < set.count; position++)
 *             if (index_set_offset(&set, position, &offset)) ...
 *
 * Nothing is allocated: the indices are read where they lie. They are a program's data, which its host has not checked
 * yet, so one that is out of range selects nothing.
 */
#pragma once

#include "core/layout/layout.h"

enum { INDEX_MAX_RANK = 12 };

/* Sizes and strides. A set holds many, so they have less room than a layout_buffer. */
struct index_dims {
    int rank;
    int64_t sizes[INDEX_MAX_RANK], strides[INDEX_MAX_RANK];
};

/* The caller sees to it that there is room. */
static inline void dims_append(struct index_dims *dims, int64_t size, int64_t stride)
{
    dims->sizes[dims->rank] = size;
    dims->strides[dims->rank++] = stride;
}

/* Appends the layout's dimensions from `from` up to, not including, `to`. */
static inline void dims_append_range(struct index_dims *dims, struct ss_layout layout, int from, int to)
{
    for (int dim = from; dim < to; dim++)
        dims_append(dims, layout.sizes[dim], layout.strides[dim]);
}

static inline struct ss_layout dims_layout(const struct index_dims *dims, int64_t offset, int64_t itemsize)
{
    return (struct ss_layout){offset, itemsize, dims->rank, dims->sizes, dims->strides};
}

static inline int64_t dims_size(const struct index_dims *dims)
{
    return layout_size(dims_layout(dims, 0, 1));
}

enum index_kind {
    INDEX_SIGNED, /* integers of up to 8 bytes; negative ones count from the end */
    INDEX_UNSIGNED,
    INDEX_MASK,  /* a byte for each element of the target */
    INDEX_RANGE, /* nothing is read: the offsets of the layout are the indices, as for a slice */
};

struct subscript {
    enum index_kind kind;
    int64_t address, itemsize;
    struct index_dims values;
    struct index_dims target; /* an index is a position in these dimensions, in row-major order */
    int64_t true_count, cursor;
};

struct index_set {
    struct index_dims walk; /* the common shape, once prepared; its strides add to each offset */
    int64_t count;          /* of its positions, once prepared */
    int subscript_count;
    struct subscript subscripts[INDEX_MAX_RANK];
};

static inline void index_set_init(struct index_set *set)
{
    set->walk.rank = set->subscript_count = 0;
}

/* `values` is at its address. Returns NULL if there is no room. The caller may append further dimensions. */
struct subscript *index_set_add(struct index_set *set, enum index_kind kind, struct ss_layout values,
                                struct ss_layout target);

/* False if the subscripts do not broadcast, or cannot be read in about `most_steps` steps. */
bool index_set_prepare(struct index_set *set, int64_t most_steps);

/* Take the positions in order, from 0; a new pass may begin at any time. False if an index is out of range. */
bool index_set_offset(struct index_set *set, int64_t position, int64_t *ret);
