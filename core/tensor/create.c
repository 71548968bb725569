/* Tensors that are not made from another tensor. */
#include "core/tensor/copy.h"
#include "core/tensor/kernel.h"
#include "core/tensor/trace.h"

#include <string.h>
#include <sys/param.h>

struct ss_tensor *ss_empty(enum ss_dtype dtype, struct ss_dims shape)
{
    return ss_made_new(__func__, ss_allocate(__func__, dtype, shape));
}

static struct ss_tensor *filled(const char *op, enum ss_dtype dtype, struct ss_dims shape, ss_number value)
{
    if (!ss_check_dtype(op, dtype) || !ss_check_value(op, dtype, value))
        return NULL;
    struct ss_tensor *tensor = ss_made_new(op, ss_allocate(op, dtype, shape));
    if (tensor)
        ss_fill_elements(tensor, value);
    return tensor;
}

struct ss_tensor *ss_zeros(enum ss_dtype dtype, struct ss_dims shape)
{
    return ss_made_new(__func__, ss_allocate_from(__func__, &ss_zeroed_heap, dtype, shape));
}

struct ss_tensor *ss_full(enum ss_dtype dtype, struct ss_dims shape, ss_number value)
{
    return filled(__func__, dtype, shape, value);
}

struct ss_tensor *ss_scalar(enum ss_dtype dtype, ss_number value)
{
    return filled(__func__, dtype, SS_NO_DIMS, value);
}

/* Vector instructions convert indices of 32 bits only. */
#define DEFINE_COUNT_UP(constant, name, kind, item_t, value_t, widen, narrow)                     \
    SS_VECTORIZED static void count_up_##name(void *items, int64_t count)                         \
    {                                                                                             \
        const int32_t few = (int32_t)MIN(count, INT32_MAX);                                       \
        for (int32_t index = 0; index < few; index++)                                             \
            ((item_t *)items)[index] = narrow(SS_TO_VALUE(item_t, value_t, ss_odd_float, index)); \
        for (int64_t index = few; index < count; index++)                                         \
            ((item_t *)items)[index] = narrow(SS_TO_VALUE(item_t, value_t, ss_odd_float, index)); \
    }
SS_EACH_DTYPE(DEFINE_COUNT_UP)

#define COUNT_UP(constant, name, ...) [constant] = count_up_##name,
static void (*const count_up[SS_DTYPE_COUNT])(void *items, int64_t count) = {SS_EACH_DTYPE(COUNT_UP)};

struct ss_tensor *ss_arange(enum ss_dtype dtype, int64_t count)
{
    if (!ss_check_dtype(__func__, dtype) || (count > 0 && !ss_check_value(__func__, dtype, count - 1)))
        return NULL;
    struct ss_tensor *tensor = ss_made_new(__func__, ss_allocate(__func__, dtype, SS_DIMS(count)));
    if (tensor)
        count_up[dtype](tensor->data, count);
    return tensor;
}

struct ss_tensor *ss_from_array(enum ss_dtype dtype, struct ss_dims shape, const void *values)
{
    struct ss_tensor *tensor = ss_allocate(__func__, dtype, shape);
    if (!tensor || !tensor->storage->bytes)
        return ss_made_new(__func__, tensor);
    if (!values) {
        ss_record_error(__func__, SS_ERROR_ARGUMENT, "cannot copy %zu bytes from NULL", tensor->storage->bytes);
        return ss_discard(tensor);
    }
    ss_made_new(__func__, tensor);
    memcpy(tensor->data, values, tensor->storage->bytes);
    return tensor;
}

struct ss_tensor *ss_borrow(enum ss_dtype dtype, struct ss_dims shape, void *values)
{
    if (!ss_check_shape(__func__, dtype, shape))
        return NULL;
    struct ss_storage *storage = ss_storage_wrap(__func__, values, ss_product(shape) * ss_dtypes[dtype].size, NULL);
    struct ss_tensor *tensor = ss_place(__func__, storage, dtype, shape, SS_NO_DIMS, 0);
    if (storage)
        ss_storage_drop(storage, false);
    return ss_made_new(__func__, tensor);
}

struct ss_tensor *ss_from_storage(struct ss_storage *storage, enum ss_dtype dtype, struct ss_dims shape,
                                  struct ss_dims strides, int64_t storage_offset)
{
    struct ss_tensor *tensor = ss_place(__func__, storage, dtype, shape, strides, storage_offset);
    if (tensor)
        SS_TRACE(__func__, 0, {"storage", 0, ss_describe_storage(storage)},
                 {"result", STRIDESCOPE_RESULT, ss_describe(tensor)});
    return tensor;
}
