#include "analyzer/model/shapes.h"

#include "core/support/hot_paths.h"

void shapes_clear(struct shapes *shapes)
{
    for (size_t i = 0; i < REMEMBERED_SHAPES; i++)
        shape_unref(g_steal_pointer(&shapes->latest[i]));
}

static int64_t bytes_covered(const struct ss_layout *layout, struct ss_span span)
{
    int64_t length = span.end - span.begin, bytes = layout->itemsize;
    for (int dim = 0; dim < layout->rank; dim++)
        if (layout->strides[dim] && __builtin_mul_overflow(bytes, layout->sizes[dim], &bytes))
            return length;
    return MIN(bytes, length);
}

static OUT_OF_LINE struct shape *shape_create(const struct operand_record *record)
{
    size_t dims_bytes = 2 * sizeof(int64_t) * record->rank;
    g_autofree struct shape *shape = g_malloc(sizeof *shape + dims_bytes);
    *shape = (struct shape){1, .layout = {0, record->itemsize, record->rank, shape->dims, shape->dims + record->rank}};
    memcpy(shape->dims, record->dims, dims_bytes);
    if (!ss_layout_span(&shape->layout, &shape->span))
        return NULL;
    shape->bytes = bytes_covered(&shape->layout, shape->span);
    return g_steal_pointer(&shape);
}

struct shape *shapes_find(struct shapes *shapes, const struct operand_record *record)
{
    uint64_t hash = record->itemsize;
    for (int dim = 0; dim < record->rank; dim++)
        hash = (hash + (uint64_t)record->dims[dim] + ((uint64_t)record->dims[record->rank + dim] << 20)) *
               0x9e3779b97f4a7c15U;
    struct shape **latest = &shapes->latest[(hash >> 48 ^ hash) % REMEMBERED_SHAPES];
    if (!*latest || !shape_is(*latest, record->itemsize, record->rank, record->dims)) {
        shape_unref(*latest);
        *latest = shape_create(record);
    }
    return *latest;
}

bool shape_never_repeats(struct shape *shape)
{
    if (shape->repeats == REPEATS_UNKNOWN)
        shape->repeats =
            ss_self_overlap(&shape->layout, SS_DEFAULT_WORK, NULL) == SS_DISJOINT ? REPEATS_NEVER : REPEATS_MAYBE;
    return shape->repeats == REPEATS_NEVER;
}
