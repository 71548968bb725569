/*
 * The inside of a tensor header. Nothing here reports an operation: the public function does that, once.
 *
 * Every header handed out lies within its storage and is aligned to its item size, and the product of its non-zero
 * sizes and its item size fits 64 bits. A stride that is never followed, as that of a size of 1, may be anything.
 */
#ifndef CORE_TENSOR_TENSOR_H
#define CORE_TENSOR_TENSOR_H

#include "core/tensor/dtype.h"
#include "core/tensor/error.h"
#include "core/tensor/heap.h"
#include "core/tensor/storage.h"

#include <inttypes.h>
#include <stdlib.h>

/* For the parts of a view or a kernel, which must see its constants and be compiled for its instruction set. */
#ifdef __OPTIMIZE__
#define SS_INLINE __attribute__((always_inline)) static inline
#else /* no switch folds away, so inlining would multiply the cases, and the time to compile them */
#define SS_INLINE static inline
#endif

struct ss_tensor {
    struct ss_storage *storage;
    char *data; /* the element pointer */
    enum ss_dtype dtype;
    int rank;
    int64_t *sizes;
    int64_t *strides; /* in bytes; after them comes as much room again, for ss_strides() */
};

/* Every header has room for this many dimensions, so any freed one can serve as a spare. */
enum { SS_SPARE_RANK = 5 };

/* Allocates a header that holds `storage`, with room for `rank` dimensions. */
struct ss_tensor *ss_fresh_header(const char *op, struct ss_storage *storage, int rank);

/* A header over `storage`, whose sizes and strides are still to be set. */
SS_INLINE struct ss_tensor *ss_header(const char *op, struct ss_storage *storage, char *data, enum ss_dtype dtype,
                                      int rank)
{
    struct ss_tensor *tensor;
    if (__builtin_expect(rank <= SS_SPARE_RANK && ss_storage_at_home(storage) && storage->spare_count, 1)) {
        tensor = storage->spares[--storage->spare_count];
        ss_storage_hold(storage);
    } else {
        tensor = ss_fresh_header(op, storage, rank);
        if (!tensor)
            return NULL;
    }
    tensor->data = data;
    tensor->dtype = dtype;
    tensor->rank = rank;
    return tensor;
}

/* Frees a header that the tracer has not heard of. Accepts NULL, and returns it. */
struct ss_tensor *ss_discard(struct ss_tensor *tensor);

/* A row-major tensor over new storage. */
struct ss_tensor *ss_allocate_from(const char *op, const struct ss_allocator *allocator, enum ss_dtype dtype,
                                   struct ss_dims shape);

static inline struct ss_tensor *ss_allocate(const char *op, enum ss_dtype dtype, struct ss_dims shape)
{
    return ss_allocate_from(op, &ss_heap, dtype, shape);
}

/* Reorders a new tensor's dimensions in memory like those of `model`, so that one pass runs along both. */
void ss_follow_memory_order(struct ss_tensor *tensor, const struct ss_tensor *model);

/* ss_from_storage(): the one place where a layout from outside is checked. */
struct ss_tensor *ss_place(const char *op, struct ss_storage *storage, enum ss_dtype dtype, struct ss_dims shape,
                           struct ss_dims strides, int64_t offset);

void ss_row_major_strides(enum ss_dtype dtype, struct ss_dims shape, int64_t *ret);

/* Turns strides in elements, or none for row-major, into bytes. `dtype` and `shape` have passed ss_check_shape(). */
bool ss_byte_strides(const char *op, enum ss_dtype dtype, struct ss_dims shape, struct ss_dims strides, int64_t *ret);

bool ss_check_dims(const char *op, struct ss_dims dims);

/* Fails unless a tensor can have this dtype and shape. */
bool ss_check_shape(const char *op, enum ss_dtype dtype, struct ss_dims shape);

/* Fails unless the CPU may load the elements; or store them too; or `other` has the same dtype as well. */
bool ss_check_readable(const char *op, const struct ss_tensor *tensor);
bool ss_check_writable(const char *op, const struct ss_tensor *tensor);
bool ss_check_pair(const char *op, const struct ss_tensor *tensor, const struct ss_tensor *other);

/* Fails unless both are readable, and `input` has the dtype of `out` and broadcasts to its shape. */
bool ss_check_input(const char *op, const struct ss_tensor *out, const struct ss_tensor *input);

/* Fails unless the tensor is given and its elements are floats. */
bool ss_check_floats(const char *op, const struct ss_tensor *tensor);

/* Fails unless `out` is writable and is exactly what the operation would have allocated. */
bool ss_check_output(const char *op, const struct ss_tensor *out, enum ss_dtype dtype, struct ss_dims shape);

/* Fails unless the elements' addresses are multiples of the item size. */
bool ss_check_aligned(const char *op, const struct ss_tensor *tensor);

/* Finds the shape that both broadcast to. It has as many dimensions as the longer. */
bool ss_broadcast(const char *op, struct ss_dims a, struct ss_dims b, int64_t *sizes, struct ss_dims *ret);

/* Fails unless `shape` broadcasts to exactly `target`. */
bool ss_check_broadcasts(const char *op, struct ss_dims shape, struct ss_dims target);

/* Checks a dimension, and turns one that counts from the end into one that counts from the start. */
static inline bool ss_resolve_dim(const char *op, int rank, int *dim)
{
    if (*dim < -rank || *dim >= rank)
        return SS_FAIL(op, SS_ERROR_BOUNDS, "dimension %d is out of range for rank %d", *dim, rank);
    *dim += *dim < 0 ? rank : 0;
    return true;
}

/* The same for an index along `dim`. */
static inline bool ss_resolve_index(const char *op, const struct ss_tensor *tensor, int dim, int64_t *index)
{
    int64_t size = tensor->sizes[dim];
    if (*index < -size || *index >= size)
        return SS_FAIL(op, SS_ERROR_BOUNDS, "index %" PRId64 " is out of range for dimension %d of size %" PRId64,
                       *index, dim, size);
    *index += *index < 0 ? size : 0;
    return true;
}

static inline int64_t ss_itemsize(const struct ss_tensor *tensor)
{
    return ss_dtypes[tensor->dtype].size;
}

static inline struct ss_dims ss_sizes(const struct ss_tensor *tensor)
{
    return (struct ss_dims){tensor->rank, tensor->sizes};
}

static inline int64_t ss_product(struct ss_dims dims)
{
    int64_t product = 1;
    for (int dim = 0; dim < dims.count; dim++)
        product *= dims.values[dim];
    return product;
}

static inline int64_t ss_magnitude(int64_t stride)
{
    return stride < 0 ? -stride : stride;
}

#endif
