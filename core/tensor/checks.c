/* The conditions that operations put on their arguments. */
#include "core/layout/layout.h"
#include "core/tensor/tensor.h"

bool ss_check_dims(const char *op, struct ss_dims dims)
{
    if (dims.count > SS_MAX_RANK)
        return SS_FAIL(op, SS_ERROR_OVERFLOW, "%d dimensions exceed the limit of %d", dims.count, SS_MAX_RANK);
    if (dims.count < 0 || (dims.count && !dims.values))
        return SS_FAIL(op, SS_ERROR_ARGUMENT, "a list of %d dimensions has no values", dims.count);
    return true;
}

bool ss_check_shape(const char *op, enum ss_dtype dtype, struct ss_dims shape)
{
    if (!ss_check_dtype(op, dtype) || !ss_check_dims(op, shape))
        return false;
    int64_t bytes = ss_dtypes[dtype].size;
    for (int dim = 0; dim < shape.count; dim++) {
        if (shape.values[dim] < 0)
            return SS_FAIL(op, SS_ERROR_SHAPE, "shape %s has a negative size", ss_dims_text(shape).text);
        if (shape.values[dim] && __builtin_mul_overflow(bytes, shape.values[dim], &bytes))
            return SS_FAIL(op, SS_ERROR_OVERFLOW, "the size of %s %s overflows 64 bits", ss_dtype_name(dtype),
                           ss_dims_text(shape).text);
    }
    return true;
}

bool ss_check_aligned(const char *op, const struct ss_tensor *tensor)
{
    uint64_t bits = (uintptr_t)tensor->data | (uint64_t)(tensor->data - tensor->storage->data);
    for (int dim = 0; dim < tensor->rank; dim++)
        bits |= tensor->sizes[dim] > 1 ? tensor->strides[dim] : 0;
    return !(bits & (ss_itemsize(tensor) - 1)) ||
           SS_FAIL(op, SS_ERROR_LAYOUT,
                   "%s needs multiples of %" PRId64 " bytes, not address %p, offset %td, strides %s",
                   ss_dtype_name(tensor->dtype), ss_itemsize(tensor), (void *)tensor->data,
                   tensor->data - tensor->storage->data,
                   ss_dims_text((struct ss_dims){tensor->rank, tensor->strides}).text);
}

bool ss_check_readable(const char *op, const struct ss_tensor *tensor)
{
    if (!ss_given(op, tensor))
        return false;
    struct ss_device device = tensor->storage->terms.device;
    return device.type == SS_DEVICE_CPU ||
           SS_FAIL(op, SS_ERROR_DEVICE, "the elements are on device %d of DLPack type %d, not on the CPU", device.index,
                   device.type);
}

bool ss_check_writable(const char *op, const struct ss_tensor *tensor)
{
    return ss_check_readable(op, tensor) &&
           (!tensor->storage->terms.readonly || SS_FAIL(op, SS_ERROR_READONLY, "the storage was borrowed read-only"));
}

bool ss_check_pair(const char *op, const struct ss_tensor *tensor, const struct ss_tensor *other)
{
    if (!ss_check_readable(op, tensor) || !ss_check_readable(op, other))
        return false;
    return tensor->dtype == other->dtype ||
           SS_FAIL(op, SS_ERROR_DTYPE, "dtypes %s and %s differ; convert one with ss_convert()",
                   ss_dtype_name(tensor->dtype), ss_dtype_name(other->dtype));
}

bool ss_check_input(const char *op, const struct ss_tensor *out, const struct ss_tensor *input)
{
    return ss_check_pair(op, out, input) && ss_check_broadcasts(op, ss_sizes(input), ss_sizes(out));
}

bool ss_check_floats(const char *op, const struct ss_tensor *tensor)
{
    return ss_given(op, tensor) &&
           (!ss_is_integer(ss_dtypes[tensor->dtype].kind) ||
            SS_FAIL(op, SS_ERROR_DTYPE, "it needs floats, not %s; convert the tensor with ss_convert()",
                    ss_dtype_name(tensor->dtype)));
}

bool ss_check_output(const char *op, const struct ss_tensor *out, enum ss_dtype dtype, struct ss_dims shape)
{
    if (!ss_check_writable(op, out))
        return false;
    bool same_shape = out->rank == shape.count;
    for (int dim = 0; same_shape && dim < shape.count; dim++)
        same_shape = out->sizes[dim] == shape.values[dim];
    return (same_shape && out->dtype == dtype) ||
           SS_FAIL(op, same_shape ? SS_ERROR_DTYPE : SS_ERROR_SHAPE, "the output is %s %s, but the result is %s %s",
                   ss_dtype_name(out->dtype), ss_dims_text(ss_sizes(out)).text, ss_dtype_name(dtype),
                   ss_dims_text(shape).text);
}

bool ss_broadcast(const char *op, struct ss_dims a, struct ss_dims b, int64_t *sizes, struct ss_dims *ret)
{
    *ret = (struct ss_dims){broadcast_sizes(a.count, a.values, b.count, b.values, sizes), sizes};
    return ret->count >= 0 ||
           SS_FAIL(op, SS_ERROR_SHAPE, "shapes %s and %s do not broadcast", ss_dims_text(a).text, ss_dims_text(b).text);
}

bool ss_check_broadcasts(const char *op, struct ss_dims shape, struct ss_dims target)
{
    return (shape.count <= target.count &&
            sizes_broadcast_to(shape.count, shape.values, target.count, target.values)) ||
           SS_FAIL(op, SS_ERROR_SHAPE, "shape %s does not broadcast to %s", ss_dims_text(shape).text,
                   ss_dims_text(target).text);
}
