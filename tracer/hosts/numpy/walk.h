/* Visits elements one by one, in row-major order, as NumPy's unguarded loops do. */
#pragma once

#include <stddef.h>
#include <stridescope/layout.h>

/* A layout with room for its own dimensions. */
struct grid {
    int64_t offset, itemsize;
    int rank;
    int64_t sizes[SS_MAX_RANK], strides[SS_MAX_RANK];
};

static inline struct ss_layout grid_layout(const struct grid *grid)
{
    return (struct ss_layout){grid->offset, grid->itemsize, grid->rank, grid->sizes, grid->strides};
}

/* Gives `layout` the sizes of `target`, as broadcasting does. False if it cannot be done. */
bool grid_broadcast(struct ss_layout layout, struct ss_layout target, struct grid *ret);

int64_t layout_size(struct ss_layout layout);

struct walk {
    struct ss_layout layout; /* its offset is that of the next element */
    int64_t index[SS_MAX_RANK];
};

void walk_start(struct walk *walk, struct ss_layout layout);

/* The next element's offset. After the last it starts again. */
int64_t walk_next(struct walk *walk);
