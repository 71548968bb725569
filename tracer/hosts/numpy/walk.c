#include "tracer/hosts/numpy/walk.h"

#include <string.h>

bool grid_broadcast(struct ss_layout layout, struct ss_layout target, struct grid *ret)
{
    int shift = target.rank - layout.rank;
    for (int dim = 0; dim < layout.rank; dim++)
        if (layout.sizes[dim] != 1 && (dim + shift < 0 || layout.sizes[dim] != target.sizes[dim + shift]))
            return false;
    ret->offset = layout.offset;
    ret->itemsize = layout.itemsize;
    ret->rank = target.rank;
    for (int dim = 0; dim < target.rank; dim++) {
        ret->sizes[dim] = target.sizes[dim];
        ret->strides[dim] = dim < shift || layout.sizes[dim - shift] == 1 ? 0 : layout.strides[dim - shift];
    }
    return true;
}

int64_t layout_size(struct ss_layout layout)
{
    int64_t size = 1;
    for (int dim = 0; dim < layout.rank; dim++)
        if (__builtin_mul_overflow(size, layout.sizes[dim], &size))
            size = INT64_MAX;
    return size;
}

void walk_start(struct walk *walk, struct ss_layout layout)
{
    walk->layout = layout;
    memset(walk->index, 0, (size_t)layout.rank * sizeof *walk->index);
}

int64_t walk_next(struct walk *walk)
{
    struct ss_layout *layout = &walk->layout;
    int64_t offset = layout->offset;
    for (int dim = layout->rank - 1; dim >= 0; dim--) {
        layout->offset += layout->strides[dim];
        if (++walk->index[dim] < layout->sizes[dim])
            break;
        layout->offset -= layout->sizes[dim] * layout->strides[dim];
        walk->index[dim] = 0;
    }
    return offset;
}
