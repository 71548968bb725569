/*
 * The elements of an operand that index tensors choose, in the form of a selection_record: one piece at many offsets.
 *
 * The subscripts are broadcast against each other and against `walk`. Each position in the common shape gives one
 * offset: its place in `walk`, plus the place that each subscript chooses in its own dimensions of the operand. A mask
 * counts as the list of its true positions.
 *
 * Indices are the program's data, and PyTorch has not checked them yet. They are read only in host memory, within their
 * storage, and those out of range choose nothing.
 */
#pragma once

#include "tracer/record/selection_writer.h"

enum { SHAPE_MAX_RANK = 12 };

struct shape {
    int rank;
    int64_t sizes[SHAPE_MAX_RANK], strides[SHAPE_MAX_RANK];
};

/* The caller sees to it that there is room. */
static inline void shape_append(struct shape *shape, int64_t size, int64_t stride)
{
    shape->sizes[shape->rank] = size;
    shape->strides[shape->rank++] = stride;
}

/* Appends the operand's dimensions from `from` up to, not including, `to`. */
void shape_append_dims(struct shape *shape, const struct operand_record *operand, int from, int to);

static inline struct ss_layout shape_as_piece(const struct shape *shape)
{
    return (struct ss_layout){.rank = shape->rank, .sizes = shape->sizes, .strides = shape->strides};
}

/* How many elements it has, or INT64_MAX. */
int64_t shape_count(const struct shape *shape);

struct subscript {
    const struct operand_record *tensor;
    struct shape values; /* the tensor's elements; for a mask, in the sizes of `target` */
    struct shape target; /* a value is a position in these dimensions, flattened */
    int64_t true_count, cursor;
};

struct selection {
    struct shape piece, walk;
    int64_t skipped_offset; /* a piece that is left out */
    int64_t element_count;  /* how many were reported, or -1 */
    int subscript_count;
    struct subscript subscripts[SHAPE_MAX_RANK];
};

static inline void selection_init(struct selection *selection)
{
    selection->piece.rank = selection->walk.rank = selection->subscript_count = 0;
    selection->skipped_offset = INT64_MIN;
    selection->element_count = -1;
}

static inline bool is_mask(const struct operand_record *tensor)
{
    return tensor->itemsize == 1;
}

/* For the thread's next operation. Reports nothing if the indices cannot be read in about `most_steps` steps. */
void selection_report(struct selection *selection, const struct operand_record *operand, int64_t most_steps);
