/* Access to single elements. */
#include "core/tensor/trace.h"

/* The element at `index` as a header with no dimensions. */
static bool locate(const char *op, const struct ss_tensor *tensor, struct ss_dims index, struct ss_tensor *ret)
{
    if (!ss_check_dims(op, index))
        return false;
    if (index.count != tensor->rank)
        return SS_FAIL(op, SS_ERROR_SHAPE, "index %s does not fit shape %s", ss_dims_text(index).text,
                       ss_dims_text(ss_sizes(tensor)).text);
    int64_t offset = 0;
    for (int dim = 0; dim < index.count; dim++) {
        int64_t position = index.values[dim];
        if (!ss_resolve_index(op, tensor, dim, &position))
            return false;
        offset += position * tensor->strides[dim];
    }
    *ret = *tensor;
    ret->data += offset;
    ret->rank = 0;
    return true;
}

static struct stridescope_view describe_element(const struct ss_tensor *element)
{
    struct stridescope_view view = ss_describe(element);
    view.id = NULL;
    return view;
}

static ss_number get(const char *op, const struct ss_tensor *tensor, struct ss_dims index)
{
    struct ss_tensor element;
    if (!ss_check_readable(op, tensor) || !locate(op, tensor, index, &element))
        return NAN;
    SS_TRACE(op, 0, {"tensor", 0, ss_describe(tensor)}, {"element", STRIDESCOPE_READ, describe_element(&element)});
    return ss_dtypes[tensor->dtype].load(element.data);
}

double ss_get(const struct ss_tensor *tensor, struct ss_dims index)
{
    return (double)get(__func__, tensor, index);
}

ss_number ss_get_exact(const struct ss_tensor *tensor, struct ss_dims index)
{
    return get(__func__, tensor, index);
}

bool ss_set(struct ss_tensor *tensor, struct ss_dims index, ss_number value)
{
    struct ss_tensor element;
    if (!ss_check_writable(__func__, tensor) || !locate(__func__, tensor, index, &element) ||
        !ss_check_value(__func__, tensor->dtype, value))
        return false;
    SS_TRACE(__func__, 0, {"tensor", 0, ss_describe(tensor)},
             {"element", STRIDESCOPE_WRITE, describe_element(&element)});
    ss_dtypes[tensor->dtype].store(element.data, value);
    return true;
}

void *ss_data(const struct ss_tensor *tensor)
{
    if (!ss_given(__func__, tensor))
        return NULL;
    SS_TRACE(__func__, 0, {"tensor", STRIDESCOPE_ESCAPES, ss_describe(tensor)});
    return tensor->data;
}
