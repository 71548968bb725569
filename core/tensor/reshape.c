/* The same elements in row-major order under another shape: a view where the strides allow, or else a copy. */
#include "core/tensor/copy.h"
#include "core/tensor/trace.h"

#include <stridescope/views.h>

/* Sets the sizes of `view` to `shape`, working out a size of -1. */
SS_INLINE bool set_sizes(const char *op, const struct ss_tensor *tensor, struct ss_dims shape, struct ss_tensor *view)
{
    int64_t count = ss_product(ss_sizes(tensor)), known = 1;
    int unknown = -1;
    bool valid = true;
    for (int dim = 0; dim < shape.count; dim++) {
        int64_t size = view->sizes[dim] = shape.values[dim];
        if (size == -1 && unknown < 0)
            unknown = dim;
        else
            valid &= size >= 0 && !__builtin_mul_overflow(known, size, &known);
    }
    if (!valid || (unknown < 0 ? known != count : !known || count % known))
        return SS_FAIL(op, SS_ERROR_SHAPE, "shape %s does not fit the %" PRId64 " elements of shape %s",
                       ss_dims_text(shape).text, count, ss_dims_text(ss_sizes(tensor)).text);
    if (unknown >= 0)
        view->sizes[unknown] = count / known;
    return count || ss_check_shape(op, view->dtype, ss_sizes(view));
}

/*
 * Sets the strides of `view`, if there are any. From the last dimension on, each new one is cut from a run of evenly
 * spaced elements, which grows by the next old dimension when it is too short.
 */
SS_INLINE bool set_strides(const struct ss_tensor *tensor, struct ss_tensor *view)
{
    bool empty = !ss_product(ss_sizes(tensor));
    int64_t stride = ss_itemsize(tensor), cut = 1, run = 1;
    int from = tensor->rank;
    for (int to = view->rank - 1; to >= 0; to--) {
        int64_t size = view->sizes[to];
        while (!empty && run < cut * size) {
            if (tensor->sizes[--from] == 1)
                continue;
            if (run == cut)
                stride = tensor->strides[from], run = cut = 1;
            else if (tensor->strides[from] != stride * run)
                return false;
            run *= tensor->sizes[from];
        }
        view->strides[to] = stride * cut;
        cut *= size ? size : 1;
    }
    return true;
}

SS_INLINE struct ss_tensor *sized_view(const char *op, const struct ss_tensor *tensor, struct ss_dims shape)
{
    if (!ss_given(op, tensor) || !ss_check_dims(op, shape))
        return NULL;
    struct ss_tensor *view = ss_header(op, tensor->storage, tensor->data, tensor->dtype, shape.count);
    return view && set_sizes(op, tensor, shape, view) ? view : ss_discard(view);
}

struct ss_tensor *ss_view(const struct ss_tensor *tensor, struct ss_dims shape)
{
    struct ss_tensor *view = sized_view(__func__, tensor, shape);
    if (!view || set_strides(tensor, view))
        return ss_made_view(__func__, tensor, view);
    ss_record_error(__func__, SS_ERROR_LAYOUT,
                    "shape %s with byte strides %s has no view of shape %s; ss_reshape() copies",
                    ss_dims_text(ss_sizes(tensor)).text,
                    ss_dims_text((struct ss_dims){tensor->rank, tensor->strides}).text, ss_dims_text(shape).text);
    return ss_discard(view);
}

static struct ss_tensor *copy_instead(const char *op, const struct ss_tensor *tensor, struct ss_dims shape)
{
    struct ss_tensor *copy = ss_allocate_copy(op, STRIDESCOPE_LOOKS_LIKE_VIEW, tensor, tensor->dtype, shape);
    if (copy)
        ss_pack_elements(copy->data, tensor);
    return copy;
}

struct ss_tensor *ss_reshape(const struct ss_tensor *tensor, struct ss_dims shape)
{
    struct ss_tensor *view = sized_view(__func__, tensor, shape);
    if (!view || set_strides(tensor, view))
        return ss_made_view(__func__, tensor, view);
    struct ss_tensor *copy = copy_instead(__func__, tensor, ss_sizes(view));
    ss_discard(view);
    return copy;
}

struct ss_tensor *ss_contiguous(const struct ss_tensor *tensor)
{
    if (!ss_given(__func__, tensor))
        return NULL;
    if (!ss_is_contiguous(tensor))
        return copy_instead(__func__, tensor, ss_sizes(tensor));
    return ss_made_view(
        __func__, tensor,
        ss_place(__func__, tensor->storage, tensor->dtype, ss_sizes(tensor), SS_NO_DIMS, ss_storage_offset(tensor)));
}
