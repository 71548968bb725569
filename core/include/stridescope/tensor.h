/*
 * A tensor is a small header over a storage: a dtype, sizes, strides and a storage offset. Element (i0, i1, ...) is
 * item offset + i0 * strides[0] + i1 * strides[1] + ... of the storage. As in PyTorch, strides and offsets count
 * elements; only struct ss_layout counts bytes. Negative dimensions and indices count from the end.
 *
 * Every function that returns a tensor returns a new header, which the caller frees, in any order. Headers never
 * change, so threads may share them. `const` marks tensors whose elements a call does not write.
 */
#ifndef STRIDESCOPE_TENSOR_H
#define STRIDESCOPE_TENSOR_H

#include <stridescope/dtype.h>
#include <stridescope/storage.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ss_tensor;

/* One number per dimension: a shape, strides, an index or an order. It borrows its array. See SS_DIMS(). */
struct ss_dims {
    int count;
    const int64_t *values;
};

/* As the `dim` of a reduction or of ss_squeeze(): all dimensions. */
enum { SS_ALL_DIMS = INT32_MIN };

/* Several tensors. It borrows its array. See SS_TENSORS(). */
struct ss_tensors {
    int count;
    const struct ss_tensor *const *values;
};

/* A row-major tensor over new storage, uninitialized. */
SS_API struct ss_tensor *ss_empty(enum ss_dtype dtype, struct ss_dims shape);

/* The same, filled with 0. */
SS_API struct ss_tensor *ss_zeros(enum ss_dtype dtype, struct ss_dims shape);

/* The same, filled with `value`, which must be in the range of an integer dtype. */
SS_API struct ss_tensor *ss_full(enum ss_dtype dtype, struct ss_dims shape, ss_number value);

/* A tensor with no dimensions and one element, which broadcasts to any shape. */
SS_API struct ss_tensor *ss_scalar(enum ss_dtype dtype, ss_number value);

/* The vector 0, 1, ..., count - 1. */
SS_API struct ss_tensor *ss_arange(enum ss_dtype dtype, int64_t count);

/* A copy of a row-major C array whose elements have the type `dtype`. */
SS_API struct ss_tensor *ss_from_array(enum ss_dtype dtype, struct ss_dims shape, const void *values);

/* A view of such an array, which must outlive it and all its views. For other terms see ss_storage_borrow(). */
SS_API struct ss_tensor *ss_borrow(enum ss_dtype dtype, struct ss_dims shape, void *values);

/* A tensor over `storage`, within its bounds and aligned to the item size. SS_NO_DIMS as strides means row-major. */
SS_API struct ss_tensor *ss_from_storage(struct ss_storage *storage, enum ss_dtype dtype, struct ss_dims shape,
                                         struct ss_dims strides, int64_t storage_offset);

/* Frees the header and drops its reference to the storage. Accepts NULL. */
SS_API void ss_free(struct ss_tensor *tensor);

/* Frees a tensor when its variable goes out of scope: SS_AUTO struct ss_tensor *t = ss_arange(SS_INT32, 5); */
#define SS_AUTO __attribute__((cleanup(ss_free_variable), unused))

/* What SS_AUTO calls. */
static inline void ss_free_variable(struct ss_tensor **variable)
{
    ss_free(*variable);
}

/* Takes a tensor out of an SS_AUTO variable, to return or keep it. */
static inline struct ss_tensor *ss_steal(struct ss_tensor **variable)
{
    struct ss_tensor *tensor = *variable;
    *variable = NULL;
    return tensor;
}

/* The type of the elements; SS_DTYPE_COUNT for NULL. The other queries answer NULL with zeros. */
SS_API enum ss_dtype ss_dtype_of(const struct ss_tensor *tensor);

/* The number of dimensions. */
SS_API int ss_rank(const struct ss_tensor *tensor);

/* The sizes of all dimensions, valid as long as the tensor. */
SS_API struct ss_dims ss_shape(const struct ss_tensor *tensor);

/* The strides of all dimensions, valid as long as the tensor. */
SS_API struct ss_dims ss_strides(const struct ss_tensor *tensor);

/* The size of one dimension; 0, with an error, if there is no such dimension. */
SS_API int64_t ss_size(const struct ss_tensor *tensor, int dim);

/* The distance between neighbours along one dimension; 0, with an error, if there is no such dimension. */
SS_API int64_t ss_stride(const struct ss_tensor *tensor, int dim);

/* The number of elements. */
SS_API int64_t ss_count(const struct ss_tensor *tensor);

/* Whether the elements lie in row-major order with no gaps. */
SS_API bool ss_is_contiguous(const struct ss_tensor *tensor);

/* The storage. It is valid as long as the tensor, or longer with ss_storage_ref(). */
SS_API struct ss_storage *ss_storage_of(const struct ss_tensor *tensor);

/* How many elements lie between the storage pointer and the element pointer. */
SS_API int64_t ss_storage_offset(const struct ss_tensor *tensor);

/* The layout in bytes from the storage's start, valid as long as the tensor. */
SS_API struct ss_layout ss_layout_of(const struct ss_tensor *tensor);

/* The element pointer: the address of element (0, 0, ...). The tracer counts this as a read of the tensor. */
SS_API void *ss_data(const struct ss_tensor *tensor);

/* One element; NaN on failure. */
SS_API double ss_get(const struct ss_tensor *tensor, struct ss_dims index);

/* The same, without rounding integers beyond 2^53. */
SS_API ss_number ss_get_exact(const struct ss_tensor *tensor, struct ss_dims index);

/* Writes one element. An integer dtype drops the fraction of `value`, and refuses one outside its range. */
SS_API bool ss_set(struct ss_tensor *tensor, struct ss_dims index, ss_number value);

#ifdef __cplusplus
}
#endif

/*
 * An optimiser turns a function's last call into a jump, which takes the function off the stack and its line out of a
 * finding. So each call that writes is followed by an empty statement that cannot be removed.
 */
#ifndef SS_BUILDING_LIBRARY
static inline bool ss_after_write(bool succeeded)
{
    __asm__ volatile("");
    return succeeded;
}

#define ss_set(...) ss_after_write(ss_set(__VA_ARGS__))
#endif

/* Writes a struct ss_dims in place: ss_zeros(SS_FLOAT32, SS_DIMS(2, 3)). In C++ it lasts for one expression. */
#ifdef __cplusplus
template <size_t count> inline ss_dims ss_dims_of(const int64_t (&values)[count])
{
    return {static_cast<int>(count), values};
}
template <size_t count> struct ss_dims_array {
    int64_t values[count];
};
/* Braces alone would refuse a size_t, which C converts. */
template <typename... Numbers> inline ss_dims_array<sizeof...(Numbers)> ss_dims_array_of(Numbers... numbers)
{
    return {{static_cast<int64_t>(numbers)...}};
}
#define SS_DIMS(...) ss_dims_of(ss_dims_array_of(__VA_ARGS__).values)
#define SS_NO_DIMS (ss_dims{0, nullptr})
#else
#define SS_DIMS(...) \
    ((struct ss_dims){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), (const int64_t[]){__VA_ARGS__}})
#define SS_NO_DIMS ((struct ss_dims){0, NULL})
#endif

/* Likewise for a struct ss_tensors: ss_concat(SS_TENSORS(a, b), 0). */
#ifdef __cplusplus
template <size_t count> inline ss_tensors ss_tensors_of(const ss_tensor *const (&values)[count])
{
    return {static_cast<int>(count), values};
}
#define SS_TENSORS(...) ss_tensors_of({__VA_ARGS__})
#else
#define SS_TENSORS(...)                                                                                         \
    ((struct ss_tensors){(int)(sizeof((const struct ss_tensor *[]){__VA_ARGS__}) / sizeof(struct ss_tensor *)), \
                         (const struct ss_tensor *[]){__VA_ARGS__}})
#endif

#endif
