/* Visits the bytes that a layout covers. Gaps are skipped, and a dimension that repeats its elements is read once. */
#pragma once

#include <stdlib.h>
#include <stridescope/layout.h>
#include <string.h>

/* A layout as runs of adjacent bytes, with positive strides from the smallest to the largest. */
struct runs {
    int64_t address, bytes;
    int rank;
    struct axis {
        int64_t size, stride, index;
    } axes[SS_MAX_RANK];
};

static inline void insert_axis(struct runs *runs, int64_t size, int64_t stride)
{
    int position = runs->rank++;
    for (; position > 0 && runs->axes[position - 1].stride > stride; position--)
        runs->axes[position] = runs->axes[position - 1];
    runs->axes[position] = (struct axis){size, stride};
}

/* False if there is no byte. */
static inline bool first_run(const struct ss_layout *layout, struct runs *runs)
{
    struct ss_span span;
    if (!ss_layout_span(layout, &span) || span.begin == span.end)
        return false;
    runs->address = span.begin;
    runs->bytes = layout->itemsize;
    runs->rank = 0;
    for (int dim = 0; dim < layout->rank; dim++)
        if (layout->sizes[dim] > 1)
            insert_axis(runs, layout->sizes[dim], labs(layout->strides[dim]));

    int joined = 0;
    for (; joined < runs->rank && runs->axes[joined].stride <= runs->bytes; joined++)
        runs->bytes += (runs->axes[joined].size - 1) * runs->axes[joined].stride;
    runs->rank -= joined;
    memmove(runs->axes, runs->axes + joined, (size_t)runs->rank * sizeof *runs->axes);
    return true;
}

static inline bool next_run(struct runs *runs)
{
    for (struct axis *axis = runs->axes; axis < runs->axes + runs->rank; axis++) {
        if (++axis->index < axis->size) {
            runs->address += axis->stride;
            return true;
        }
        runs->address -= (axis->size - 1) * axis->stride;
        axis->index = 0;
    }
    return false;
}
