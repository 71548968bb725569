/* Making and freeing headers, and what they say about themselves. */
#include "core/tensor/tensor.h"

#include "core/tensor/trace.h"

void ss_row_major_strides(enum ss_dtype dtype, struct ss_dims shape, int64_t *ret)
{
    int64_t stride = ss_dtypes[dtype].size;
    for (int dim = shape.count - 1; dim >= 0; dim--) {
        ret[dim] = stride;
        stride *= shape.values[dim] ? shape.values[dim] : 1;
    }
}

bool ss_byte_strides(const char *op, enum ss_dtype dtype, struct ss_dims shape, struct ss_dims strides, int64_t *ret)
{
    if (!ss_check_dims(op, strides))
        return false;
    if (!strides.count)
        ss_row_major_strides(dtype, shape, ret);
    else if (strides.count != shape.count)
        return SS_FAIL(op, SS_ERROR_SHAPE, "shape %s and strides %s differ in length", ss_dims_text(shape).text,
                       ss_dims_text(strides).text);
    for (int dim = 0; dim < strides.count; dim++)
        if (__builtin_mul_overflow(strides.values[dim], ss_dtypes[dtype].size, &ret[dim]))
            return SS_FAIL(op, SS_ERROR_OVERFLOW, "strides %s overflow 64 bits", ss_dims_text(strides).text);
    return true;
}

struct ss_tensor *ss_fresh_header(const char *op, struct ss_storage *storage, int rank)
{
    if (rank > SS_MAX_RANK)
        return SS_FAIL_NULL(op, SS_ERROR_OVERFLOW, "%d dimensions exceed the limit of %d", rank, SS_MAX_RANK);
    int room = rank > SS_SPARE_RANK ? rank : SS_SPARE_RANK;
    struct ss_tensor *tensor = malloc(sizeof *tensor + 3 * sizeof(int64_t) * room);
    if (!tensor)
        return SS_FAIL_NULL(op, SS_ERROR_MEMORY, "no memory for a tensor");
    int64_t *dims = (int64_t *)(tensor + 1);
    for (int dim = 0; dim < room; dim++)
        dims[2 * room + dim] = 0;
    *tensor = (struct ss_tensor){.storage = ss_storage_hold(storage), .sizes = dims, .strides = dims + room};
    return tensor;
}

static struct ss_tensor *shaped_header(const char *op, struct ss_storage *storage, enum ss_dtype dtype,
                                       struct ss_dims shape)
{
    struct ss_tensor *tensor = ss_header(op, storage, storage->data, dtype, shape.count);
    for (int dim = 0; tensor && dim < shape.count; dim++)
        tensor->sizes[dim] = shape.values[dim];
    return tensor;
}

struct ss_tensor *ss_allocate_from(const char *op, const struct ss_allocator *allocator, enum ss_dtype dtype,
                                   struct ss_dims shape)
{
    if (!ss_check_shape(op, dtype, shape))
        return NULL;
    struct ss_storage *storage = ss_storage_allocate(op, ss_product(shape) * ss_dtypes[dtype].size, allocator);
    if (!storage)
        return NULL;
    struct ss_tensor *tensor = shaped_header(op, storage, dtype, shape);
    ss_storage_drop(storage, false);
    if (tensor)
        ss_row_major_strides(dtype, shape, tensor->strides);
    return tensor;
}

void ss_follow_memory_order(struct ss_tensor *tensor, const struct ss_tensor *model)
{
    if (model->rank != tensor->rank || ss_is_contiguous(model))
        return;
    for (int dim = 0; dim < model->rank; dim++)
        if (model->sizes[dim] != tensor->sizes[dim] || !model->strides[dim])
            return;
    for (int dim = 0; dim < model->rank; dim++) {
        tensor->strides[dim] = ss_itemsize(tensor);
        for (int other = 0; other < model->rank; other++) {
            int64_t own = ss_magnitude(model->strides[dim]), others = ss_magnitude(model->strides[other]);
            if (others < own || (others == own && other > dim))
                tensor->strides[dim] *= tensor->sizes[other];
        }
    }
}

static bool move_within_storage(const char *op, struct ss_tensor *tensor, int64_t offset)
{
    struct ss_layout layout = ss_layout_of(tensor);
    struct ss_span span;
    if (__builtin_mul_overflow(offset, layout.itemsize, &layout.offset) || !ss_layout_span(&layout, &span))
        return SS_FAIL(op, SS_ERROR_OVERFLOW, "shape %s at storage offset %" PRId64 " reaches beyond 64 bits",
                       ss_dims_text(ss_sizes(tensor)).text, offset);
    if (span.begin < 0 || span.end > (int64_t)tensor->storage->bytes)
        return SS_FAIL(op, SS_ERROR_BOUNDS,
                       "shape %s at storage offset %" PRId64 " needs bytes %" PRId64 " to %" PRId64
                       ", but the storage has %zu",
                       ss_dims_text(ss_sizes(tensor)).text, offset, span.begin, span.end, tensor->storage->bytes);
    if (layout.offset)
        tensor->data += layout.offset;
    return true;
}

struct ss_tensor *ss_place(const char *op, struct ss_storage *storage, enum ss_dtype dtype, struct ss_dims shape,
                           struct ss_dims strides, int64_t offset)
{
    if (!ss_given(op, storage) || !ss_check_shape(op, dtype, shape))
        return NULL;
    struct ss_tensor *tensor = shaped_header(op, storage, dtype, shape);
    if (!tensor || !ss_byte_strides(op, dtype, shape, strides, tensor->strides) ||
        !move_within_storage(op, tensor, offset) || !ss_check_aligned(op, tensor))
        return ss_discard(tensor);
    return tensor;
}

static inline void release(struct ss_tensor *tensor, bool announced)
{
    struct ss_storage *storage = tensor->storage;
    if (__builtin_expect(ss_storage_at_home(storage) && storage->spare_count < SS_SPARE_HEADERS, 1))
        storage->spares[storage->spare_count++] = tensor;
    else
        free(tensor);
    ss_storage_drop(storage, announced);
}

struct ss_tensor *ss_discard(struct ss_tensor *tensor)
{
    if (tensor)
        release(tensor, false);
    return NULL;
}

void ss_free(struct ss_tensor *tensor)
{
    if (tensor) {
        stridescope_view_released(tensor);
        release(tensor, true);
    }
}

enum ss_dtype ss_dtype_of(const struct ss_tensor *tensor)
{
    return tensor ? tensor->dtype : SS_DTYPE_COUNT;
}

int ss_rank(const struct ss_tensor *tensor)
{
    return tensor ? tensor->rank : 0;
}

struct ss_dims ss_shape(const struct ss_tensor *tensor)
{
    return tensor ? ss_sizes(tensor) : SS_NO_DIMS;
}

/* Making a view does not pay for these. Each is changed at most once, so threads may ask and read at the same time. */
struct ss_dims ss_strides(const struct ss_tensor *tensor)
{
    if (!tensor)
        return SS_NO_DIMS;
    int64_t *in_elements = tensor->strides + (tensor->strides - tensor->sizes);
    for (int dim = 0; dim < tensor->rank; dim++) {
        int64_t stride = tensor->strides[dim] / ss_itemsize(tensor),
                old = __atomic_load_n(&in_elements[dim], __ATOMIC_ACQUIRE);
        if (old != stride)
            __atomic_compare_exchange_n(&in_elements[dim], &old, stride, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    }
    return (struct ss_dims){tensor->rank, in_elements};
}

int64_t ss_size(const struct ss_tensor *tensor, int dim)
{
    return ss_given(__func__, tensor) && ss_resolve_dim(__func__, tensor->rank, &dim) ? tensor->sizes[dim] : 0;
}

int64_t ss_stride(const struct ss_tensor *tensor, int dim)
{
    if (!ss_given(__func__, tensor) || !ss_resolve_dim(__func__, tensor->rank, &dim))
        return 0;
    return tensor->strides[dim] / ss_itemsize(tensor);
}

int64_t ss_count(const struct ss_tensor *tensor)
{
    return tensor ? ss_product(ss_sizes(tensor)) : 0;
}

bool ss_is_contiguous(const struct ss_tensor *tensor)
{
    if (!tensor)
        return false;
    bool dense = true;
    int64_t expected = ss_itemsize(tensor);
    for (int dim = tensor->rank - 1; dim >= 0; dim--) {
        dense &= tensor->sizes[dim] == 1 || tensor->strides[dim] == expected;
        expected *= tensor->sizes[dim];
    }
    return dense || !expected;
}

struct ss_storage *ss_storage_of(const struct ss_tensor *tensor)
{
    return tensor ? tensor->storage : NULL;
}

int64_t ss_storage_offset(const struct ss_tensor *tensor)
{
    return tensor ? (tensor->data - tensor->storage->data) / ss_itemsize(tensor) : 0;
}

struct ss_layout ss_layout_of(const struct ss_tensor *tensor)
{
    if (!tensor)
        return (struct ss_layout){0};
    return (struct ss_layout){tensor->data - tensor->storage->data, ss_itemsize(tensor), tensor->rank, tensor->sizes,
                              tensor->strides};
}
