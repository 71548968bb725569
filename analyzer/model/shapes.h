/*
 * A shape is a layout without its offset, and what follows from that alone. A program has few, and its views share
 * them: that saves their memory, and the work of finding the same facts again.
 */
#pragma once

#include <glib.h>
#include <stridescope/overlap.h>

#include "trace/format.h"

enum { REMEMBERED_SHAPES = 1 << 11 };

struct shape {
    size_t references;
    enum { REPEATS_UNKNOWN, REPEATS_NEVER, REPEATS_MAYBE } repeats;
    int64_t bytes;       /* an upper bound on those covered, exact unless strides other than zero make elements meet */
    struct ss_span span; /* like the layout, at offset 0 */
    struct ss_layout layout;
    int64_t dims[];
};

/* The latest ones, by their hash. So equal shapes are nearly always one object, but need not be. Zeroed at first. */
struct shapes {
    struct shape *latest[REMEMBERED_SHAPES];
};

void shapes_clear(struct shapes *shapes);

/* The record's shape, or NULL if there can be none like it. Valid until the next call, unless a reference is taken. */
struct shape *shapes_find(struct shapes *shapes, const struct operand_record *record);

static inline struct shape *shape_ref(struct shape *shape)
{
    shape->references++;
    return shape;
}

static inline void shape_unref(struct shape *shape)
{
    if (shape && --shape->references == 0)
        g_free(shape);
}

static inline bool shape_is(const struct shape *shape, int64_t itemsize, int rank, const int64_t *dims)
{
    if (shape->layout.itemsize != itemsize || shape->layout.rank != rank)
        return false;
    int64_t difference = 0;
    for (int i = 0; i < 2 * rank; i++)
        difference |= shape->dims[i] ^ dims[i];
    return !difference;
}

static inline bool shapes_are_equal(const struct shape *a, const struct shape *b)
{
    return a == b || shape_is(a, b->layout.itemsize, b->layout.rank, b->dims);
}

static inline struct ss_layout shape_at(const struct shape *shape, int64_t offset)
{
    struct ss_layout layout = shape->layout;
    layout.offset = offset;
    return layout;
}

/* True only if it is proven that no two indices share a byte. */
bool shape_never_repeats(struct shape *shape);
