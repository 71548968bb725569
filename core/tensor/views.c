/* Views that pick, reorder or repeat indices. */
#include "core/tensor/trace.h"

#include <stridescope/views.h>

SS_INLINE struct ss_tensor *derive(const char *op, const struct ss_tensor *source, int rank)
{
    return ss_header(op, source->storage, source->data, source->dtype, rank);
}

SS_INLINE void take_dim(struct ss_tensor *view, int to, const struct ss_tensor *source, int from)
{
    view->sizes[to] = source->sizes[from];
    view->strides[to] = source->strides[from];
}

/* A header with the dimensions of `source`, and room for `extra` more. */
SS_INLINE struct ss_tensor *duplicate(const char *op, const struct ss_tensor *source, int extra)
{
    struct ss_tensor *view = derive(op, source, source->rank + extra);
    for (int dim = 0; view && dim < source->rank; dim++)
        take_dim(view, dim, source, dim);
    return view;
}

/* An empty view stays where it is, since its first element may lie outside the storage. */
SS_INLINE void advance(struct ss_tensor *view, int64_t bytes)
{
    if (ss_product(ss_sizes(view)))
        view->data += bytes;
}

SS_INLINE bool has_dim(const char *op, const struct ss_tensor *tensor, int *dim)
{
    return ss_given(op, tensor) && ss_resolve_dim(op, tensor->rank, dim);
}

/* The indices that a slice takes along one dimension. */
struct range {
    int64_t start, count, step;
};

SS_INLINE bool resolve_slice(const char *op, const struct ss_tensor *tensor, int dim, int64_t start, int64_t stop,
                             int64_t step, struct range *ret)
{
    if (!step)
        return SS_FAIL(op, SS_ERROR_ARGUMENT, "the step is 0");
    int64_t size = tensor->sizes[dim];
    bool start_fits = start >= -size && (start < size || (start == size && step > 0));
    if (!start_fits || (stop != SS_END && (stop < -size || stop > size)))
        return SS_FAIL(op, SS_ERROR_BOUNDS, "%s %" PRId64 " is out of range for dimension %d of size %" PRId64,
                       start_fits ? "stop" : "start", start_fits ? stop : start, dim, size);
    start += start < 0 ? size : 0;
    stop = stop == SS_END ? (step > 0 ? size : -1) : stop < 0 ? stop + size : stop;
    int64_t distance = step > 0 ? stop - start : start - stop;
    int64_t count = distance <= 0 ? 0 : step == 1 ? distance : ss_magnitude((distance - 1) / step) + 1;
    *ret = (struct range){start, count, step};
    return true;
}

/* Returns how many bytes the view has to advance. */
SS_INLINE int64_t narrow(struct ss_tensor *view, int dim, struct range range)
{
    int64_t skipped = range.start * view->strides[dim];
    view->sizes[dim] = range.count;
    view->strides[dim] *= range.count > 1 ? range.step : 1;
    return skipped;
}

SS_INLINE struct ss_tensor *take_range(const char *op, const struct ss_tensor *tensor, int dim, struct range range)
{
    struct ss_tensor *view = duplicate(op, tensor, 0);
    if (!view)
        return NULL;
    advance(view, narrow(view, dim, range));
    return ss_made_view(op, tensor, view);
}

struct ss_tensor *ss_alias(const struct ss_tensor *tensor)
{
    return ss_given(__func__, tensor) ? ss_made_view(__func__, tensor, duplicate(__func__, tensor, 0)) : NULL;
}

struct ss_tensor *ss_slice(const struct ss_tensor *tensor, int dim, int64_t start, int64_t stop, int64_t step)
{
    struct range range;
    if (!has_dim(__func__, tensor, &dim) || !resolve_slice(__func__, tensor, dim, start, stop, step, &range))
        return NULL;
    return take_range(__func__, tensor, dim, range);
}

struct ss_tensor *ss_slice_dims(const struct ss_tensor *tensor, struct ss_dims starts, struct ss_dims stops,
                                struct ss_dims steps)
{
    if (!ss_given(__func__, tensor) || !ss_check_dims(__func__, starts) || !ss_check_dims(__func__, stops) ||
        !ss_check_dims(__func__, steps))
        return NULL;
    if (starts.count > tensor->rank || stops.count != starts.count || (steps.count && steps.count != starts.count))
        return SS_FAIL_NULL(__func__, SS_ERROR_SHAPE, "%d starts, %d stops and %d steps do not fit shape %s",
                            starts.count, stops.count, steps.count, ss_dims_text(ss_sizes(tensor)).text);
    struct ss_tensor *view = duplicate(__func__, tensor, 0);
    if (!view)
        return NULL;
    int64_t skipped = 0;
    for (int dim = 0; dim < starts.count; dim++) {
        struct range range;
        if (!resolve_slice(__func__, tensor, dim, starts.values[dim], stops.values[dim],
                           steps.count ? steps.values[dim] : 1, &range))
            return ss_discard(view);
        skipped += narrow(view, dim, range);
    }
    advance(view, skipped);
    return ss_made_view(__func__, tensor, view);
}

struct ss_tensor *ss_flip(const struct ss_tensor *tensor, int dim)
{
    if (!has_dim(__func__, tensor, &dim))
        return NULL;
    return take_range(__func__, tensor, dim, (struct range){tensor->sizes[dim] - 1, tensor->sizes[dim], -1});
}

struct ss_tensor *ss_select(const struct ss_tensor *tensor, int dim, int64_t index)
{
    if (!has_dim(__func__, tensor, &dim) || !ss_resolve_index(__func__, tensor, dim, &index))
        return NULL;
    struct ss_tensor *view = derive(__func__, tensor, tensor->rank - 1);
    if (!view)
        return NULL;
    for (int to = 0; to < view->rank; to++)
        take_dim(view, to, tensor, to + (to >= dim));
    advance(view, index * tensor->strides[dim]);
    return ss_made_view(__func__, tensor, view);
}

struct ss_tensor *ss_unsqueeze(const struct ss_tensor *tensor, int dim)
{
    if (!ss_given(__func__, tensor) || !ss_resolve_dim(__func__, tensor->rank + 1, &dim))
        return NULL;
    struct ss_tensor *view = derive(__func__, tensor, tensor->rank + 1);
    if (!view)
        return NULL;
    for (int from = 0; from < tensor->rank; from++)
        take_dim(view, from + (from >= dim), tensor, from);
    view->sizes[dim] = 1;
    view->strides[dim] = dim < tensor->rank ? tensor->sizes[dim] * tensor->strides[dim] : ss_itemsize(tensor);
    return ss_made_view(__func__, tensor, view);
}

struct ss_tensor *ss_squeeze(const struct ss_tensor *tensor, int dim)
{
    if (dim == SS_ALL_DIMS ? !ss_given(__func__, tensor) : !has_dim(__func__, tensor, &dim))
        return NULL;
    if (dim != SS_ALL_DIMS && tensor->sizes[dim] != 1)
        return SS_FAIL_NULL(__func__, SS_ERROR_SHAPE, "dimension %d has size %" PRId64 ", not 1", dim,
                            tensor->sizes[dim]);
    struct ss_tensor *view = derive(__func__, tensor, tensor->rank);
    if (!view)
        return NULL;
    view->rank = 0;
    for (int from = 0; from < tensor->rank; from++)
        if (dim == SS_ALL_DIMS ? tensor->sizes[from] != 1 : from != dim)
            take_dim(view, view->rank++, tensor, from);
    return ss_made_view(__func__, tensor, view);
}

struct ss_tensor *ss_transpose(const struct ss_tensor *tensor, int first, int second)
{
    if (!has_dim(__func__, tensor, &first) || !has_dim(__func__, tensor, &second))
        return NULL;
    struct ss_tensor *view = duplicate(__func__, tensor, 0);
    if (!view)
        return NULL;
    take_dim(view, first, tensor, second);
    take_dim(view, second, tensor, first);
    return ss_made_view(__func__, tensor, view);
}

struct ss_tensor *ss_permute(const struct ss_tensor *tensor, struct ss_dims order)
{
    if (!ss_given(__func__, tensor) || !ss_check_dims(__func__, order))
        return NULL;
    int rank = tensor->rank;
    struct ss_tensor *view = derive(__func__, tensor, rank);
    if (!view)
        return NULL;
    uint64_t taken = 0;
    bool valid = order.count == rank;
    for (int to = 0; valid && to < rank; to++) {
        int64_t from = order.values[to] + (order.values[to] < 0 ? rank : 0);
        valid = from >= 0 && from < rank && !(taken >> from & 1);
        if (valid) {
            taken |= UINT64_C(1) << from;
            take_dim(view, to, tensor, (int)from);
        }
    }
    if (valid)
        return ss_made_view(__func__, tensor, view);
    ss_record_error(__func__, SS_ERROR_ARGUMENT, "order %s does not name each of %d dimensions once",
                    ss_dims_text(order).text, rank);
    return ss_discard(view);
}

struct ss_tensor *ss_expand(const struct ss_tensor *tensor, struct ss_dims shape)
{
    if (!ss_given(__func__, tensor) || !ss_check_dims(__func__, shape))
        return NULL;
    struct ss_tensor *view = derive(__func__, tensor, shape.count);
    if (!view)
        return NULL;
    for (int to = 0, from = tensor->rank - shape.count; to < shape.count; to++, from++) {
        view->sizes[to] = shape.values[to];
        view->strides[to] = 0;
        if (from >= 0 && (shape.values[to] == -1 || shape.values[to] == tensor->sizes[from]))
            take_dim(view, to, tensor, from);
    }
    if (!ss_check_broadcasts(__func__, ss_sizes(tensor), ss_sizes(view)) ||
        !ss_check_shape(__func__, view->dtype, ss_sizes(view)))
        return ss_discard(view);
    return ss_made_view(__func__, tensor, view);
}

struct ss_tensor *ss_unfold(const struct ss_tensor *tensor, int dim, int64_t size, int64_t step)
{
    if (!has_dim(__func__, tensor, &dim))
        return NULL;
    if (step < 1)
        return SS_FAIL_NULL(__func__, SS_ERROR_ARGUMENT, "step %" PRId64 " is not positive", step);
    if (size < 0 || size > tensor->sizes[dim])
        return SS_FAIL_NULL(__func__, SS_ERROR_BOUNDS,
                            "a window of %" PRId64 " does not fit dimension %d of size %" PRId64, size, dim,
                            tensor->sizes[dim]);
    struct ss_tensor *view = duplicate(__func__, tensor, 1);
    if (!view)
        return NULL;
    view->sizes[tensor->rank] = size;
    view->strides[tensor->rank] = tensor->strides[dim];
    view->sizes[dim] = (tensor->sizes[dim] - size) / step + 1;
    view->strides[dim] *= view->sizes[dim] > 1 ? step : 1;
    if (!ss_check_shape(__func__, view->dtype, ss_sizes(view)))
        return ss_discard(view);
    return ss_made_view(__func__, tensor, view);
}

struct ss_tensor *ss_diagonal(const struct ss_tensor *tensor, int64_t offset, int first, int second)
{
    if (!has_dim(__func__, tensor, &first) || !has_dim(__func__, tensor, &second))
        return NULL;
    if (first == second)
        return SS_FAIL_NULL(__func__, SS_ERROR_ARGUMENT, "both dimensions are %d", first);
    int64_t rows = tensor->sizes[first], columns = tensor->sizes[second];
    if (offset < -rows || offset > columns)
        return SS_FAIL_NULL(__func__, SS_ERROR_BOUNDS, "offset %" PRId64 " is out of range for a matrix of shape %s",
                            offset, ss_dims_text(SS_DIMS(rows, columns)).text);
    struct ss_tensor *view = derive(__func__, tensor, tensor->rank - 1);
    if (!view)
        return NULL;
    int to = 0;
    for (int from = 0; from < tensor->rank; from++)
        if (from != first && from != second)
            take_dim(view, to++, tensor, from);
    int64_t row = offset < 0 ? -offset : 0, column = offset > 0 ? offset : 0;
    view->sizes[to] = rows - row < columns - column ? rows - row : columns - column;
    view->strides[to] = tensor->strides[first] + tensor->strides[second];
    advance(view, row * tensor->strides[first] + column * tensor->strides[second]);
    return ss_made_view(__func__, tensor, view);
}

struct ss_tensor *ss_as_strided(const struct ss_tensor *tensor, struct ss_dims shape, struct ss_dims strides,
                                int64_t storage_offset)
{
    if (!ss_given(__func__, tensor))
        return NULL;
    return ss_made_view(__func__, tensor,
                        ss_place(__func__, tensor->storage, tensor->dtype, shape, strides, storage_offset));
}

static bool rescale_last_dim(const char *op, struct ss_tensor *view, int64_t old_itemsize)
{
    int last = view->rank - 1;
    if (last < 0 || (view->sizes[last] > 1 && view->strides[last] != old_itemsize))
        return SS_FAIL(op, SS_ERROR_LAYOUT, "items of %" PRId64 " bytes become %s only along a last stride of 1",
                       old_itemsize, ss_dtype_name(view->dtype));
    int64_t bytes = view->sizes[last] * old_itemsize;
    if (bytes % ss_itemsize(view))
        return SS_FAIL(op, SS_ERROR_SHAPE, "the last dimension's %" PRId64 " bytes are not a whole number of %s", bytes,
                       ss_dtype_name(view->dtype));
    view->sizes[last] = bytes / ss_itemsize(view);
    view->strides[last] = ss_itemsize(view);
    return ss_check_shape(op, view->dtype, ss_sizes(view)) && ss_check_aligned(op, view);
}

struct ss_tensor *ss_view_dtype(const struct ss_tensor *tensor, enum ss_dtype dtype)
{
    if (!ss_given(__func__, tensor) || !ss_check_dtype(__func__, dtype))
        return NULL;
    struct ss_tensor *view = duplicate(__func__, tensor, 0);
    if (!view)
        return NULL;
    view->dtype = dtype;
    if (ss_itemsize(view) != ss_itemsize(tensor) && !rescale_last_dim(__func__, view, ss_itemsize(tensor)))
        return ss_discard(view);
    return ss_made_view(__func__, tensor, view);
}
