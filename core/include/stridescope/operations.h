/*
 * Operations on elements, on the CPU. Operands have one dtype, and inputs broadcast as in NumPy. Outputs are never
 * resized. A new result of elementwise arithmetic or of a reduction has its dimensions in the same memory order as
 * the first input.
 *
 * Only ss_move() protects an operand, so the caller keeps three rules:
 *   - An output does not overlap an input. In ss_copy() and elementwise arithmetic it may be the very same elements.
 *   - No two indices of an output share bytes, except in ss_fill() and ss_accumulate().
 *   - Two outputs do not overlap.
 * Breaking one leaves unspecified values in the outputs and harms nothing else. `stridescope run` finds the line, and
 * <stridescope/aliasing.h> lets a program ask first.
 */
#ifndef STRIDESCOPE_OPERATIONS_H
#define STRIDESCOPE_OPERATIONS_H

#include <stridescope/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A row-major copy in new storage. */
SS_API struct ss_tensor *ss_clone(const struct ss_tensor *tensor);

/* The same as another dtype. To an integer dtype it drops fractions, clamps to the range and turns NaN into 0. */
SS_API struct ss_tensor *ss_convert(const struct ss_tensor *tensor, enum ss_dtype dtype);

/* Sets every element as ss_set() does. Here elements may share bytes. */
SS_API bool ss_fill(struct ss_tensor *tensor, ss_number value);

/* destination = source, broadcast. They may be the same elements; for any other overlap, use ss_move(). */
SS_API bool ss_copy(struct ss_tensor *destination, const struct ss_tensor *source);

/* The same where they overlap in any way, as memmove() is to memcpy(). It may need scratch memory for the source. */
SS_API bool ss_move(struct ss_tensor *destination, const struct ss_tensor *source);

/* Exchanges the elements of two tensors of one shape. They are the very same elements, or else share no byte. */
SS_API bool ss_swap(struct ss_tensor *a, struct ss_tensor *b);

/* Joins tensors along `dim`, in new row-major storage: ss_concat(SS_TENSORS(a, b), 0). Their other sizes are equal. */
SS_API struct ss_tensor *ss_concat(struct ss_tensors tensors, int dim);

/* a + b in new storage. Integers wrap around, here and below. */
SS_API struct ss_tensor *ss_add(const struct ss_tensor *a, const struct ss_tensor *b);
/* out = a + b */
SS_API bool ss_add_into(struct ss_tensor *out, const struct ss_tensor *a, const struct ss_tensor *b);
/* a = a + b */
SS_API bool ss_add_inplace(struct ss_tensor *a, const struct ss_tensor *b);

/* a - b in new storage. */
SS_API struct ss_tensor *ss_sub(const struct ss_tensor *a, const struct ss_tensor *b);
/* out = a - b */
SS_API bool ss_sub_into(struct ss_tensor *out, const struct ss_tensor *a, const struct ss_tensor *b);
/* a = a - b */
SS_API bool ss_sub_inplace(struct ss_tensor *a, const struct ss_tensor *b);

/* a * b in new storage. */
SS_API struct ss_tensor *ss_mul(const struct ss_tensor *a, const struct ss_tensor *b);
/* out = a * b */
SS_API bool ss_mul_into(struct ss_tensor *out, const struct ss_tensor *a, const struct ss_tensor *b);
/* a = a * b */
SS_API bool ss_mul_inplace(struct ss_tensor *a, const struct ss_tensor *b);

/* a / b in new storage. Integers round towards zero, and give 0 where b is 0. */
SS_API struct ss_tensor *ss_div(const struct ss_tensor *a, const struct ss_tensor *b);
/* out = a / b */
SS_API bool ss_div_into(struct ss_tensor *out, const struct ss_tensor *a, const struct ss_tensor *b);
/* a = a / b */
SS_API bool ss_div_inplace(struct ss_tensor *a, const struct ss_tensor *b);

/* min(a, b) in new storage; NaN where either is. */
SS_API struct ss_tensor *ss_minimum(const struct ss_tensor *a, const struct ss_tensor *b);
/* out = min(a, b) */
SS_API bool ss_minimum_into(struct ss_tensor *out, const struct ss_tensor *a, const struct ss_tensor *b);
/* a = min(a, b) */
SS_API bool ss_minimum_inplace(struct ss_tensor *a, const struct ss_tensor *b);

/* max(a, b) in new storage; NaN where either is. */
SS_API struct ss_tensor *ss_maximum(const struct ss_tensor *a, const struct ss_tensor *b);
/* out = max(a, b) */
SS_API bool ss_maximum_into(struct ss_tensor *out, const struct ss_tensor *a, const struct ss_tensor *b);
/* a = max(a, b) */
SS_API bool ss_maximum_inplace(struct ss_tensor *a, const struct ss_tensor *b);

/*
 * The same six with a number for b. It is first rounded to the dtype of `a`; an integer dtype refuses a fraction, and a
 * number outside its range. For a number on the left, use ss_scalar().
 */
SS_API struct ss_tensor *ss_add_scalar(const struct ss_tensor *a, ss_number b);
SS_API bool ss_add_scalar_into(struct ss_tensor *out, const struct ss_tensor *a, ss_number b);
SS_API bool ss_add_scalar_inplace(struct ss_tensor *a, ss_number b);
SS_API struct ss_tensor *ss_sub_scalar(const struct ss_tensor *a, ss_number b);
SS_API bool ss_sub_scalar_into(struct ss_tensor *out, const struct ss_tensor *a, ss_number b);
SS_API bool ss_sub_scalar_inplace(struct ss_tensor *a, ss_number b);
SS_API struct ss_tensor *ss_mul_scalar(const struct ss_tensor *a, ss_number b);
SS_API bool ss_mul_scalar_into(struct ss_tensor *out, const struct ss_tensor *a, ss_number b);
SS_API bool ss_mul_scalar_inplace(struct ss_tensor *a, ss_number b);
SS_API struct ss_tensor *ss_div_scalar(const struct ss_tensor *a, ss_number b);
SS_API bool ss_div_scalar_into(struct ss_tensor *out, const struct ss_tensor *a, ss_number b);
SS_API bool ss_div_scalar_inplace(struct ss_tensor *a, ss_number b);
SS_API struct ss_tensor *ss_minimum_scalar(const struct ss_tensor *a, ss_number b);
SS_API bool ss_minimum_scalar_into(struct ss_tensor *out, const struct ss_tensor *a, ss_number b);
SS_API bool ss_minimum_scalar_inplace(struct ss_tensor *a, ss_number b);
SS_API struct ss_tensor *ss_maximum_scalar(const struct ss_tensor *a, ss_number b);
SS_API bool ss_maximum_scalar_into(struct ss_tensor *out, const struct ss_tensor *a, ss_number b);
SS_API bool ss_maximum_scalar_inplace(struct ss_tensor *a, ss_number b);

/*
 * windows = windows + values, where indices of `windows` may share bytes: each of them adds its value. This is the
 * overlap-add of frames from ss_unfold(). `values` must not overlap `windows` at all.
 */
SS_API bool ss_accumulate(struct ss_tensor *windows, const struct ss_tensor *values);

/*
 * Sums along `dim`, which the result lacks; SS_ALL_DIMS leaves one element. Floats add as doubles, in any order;
 * integers give int64 or uint64.
 */
SS_API struct ss_tensor *ss_sum(const struct ss_tensor *tensor, int dim);
/* The same into `out`, which must not overlap `tensor` at all. */
SS_API bool ss_sum_into(struct ss_tensor *out, const struct ss_tensor *tensor, int dim);

/* The least elements along `dim`, which must not be empty; NaN where there is one. */
SS_API struct ss_tensor *ss_min(const struct ss_tensor *tensor, int dim);
/* The greatest elements, likewise. */
SS_API struct ss_tensor *ss_max(const struct ss_tensor *tensor, int dim);
/* Both, into two outputs that must overlap neither `tensor` nor each other. */
SS_API bool ss_minmax_into(struct ss_tensor *min, struct ss_tensor *max, const struct ss_tensor *tensor, int dim);

/* The means of floats along `dim`; NaN where it is empty. */
SS_API struct ss_tensor *ss_mean(const struct ss_tensor *tensor, int dim);

/* The four reductions again. The result keeps what was reduced with a size of 1, and so broadcasts to `tensor`. */
SS_API struct ss_tensor *ss_sum_keepdim(const struct ss_tensor *tensor, int dim);
SS_API struct ss_tensor *ss_min_keepdim(const struct ss_tensor *tensor, int dim);
SS_API struct ss_tensor *ss_max_keepdim(const struct ss_tensor *tensor, int dim);
SS_API struct ss_tensor *ss_mean_keepdim(const struct ss_tensor *tensor, int dim);

/*
 * The matrix product of float32 or float64 tensors, through CBLAS. As in NumPy, a vector counts as a row on the left
 * and as a column on the right, and dimensions before the last two are batches that broadcast.
 */
SS_API struct ss_tensor *ss_matmul(const struct ss_tensor *a, const struct ss_tensor *b);
/* The same into `out`, which must not overlap `a` or `b` at all. */
SS_API bool ss_matmul_into(struct ss_tensor *out, const struct ss_tensor *a, const struct ss_tensor *b);

#ifdef __cplusplus
}
#endif

/* See ss_after_write(). */
#ifndef SS_BUILDING_LIBRARY
#define ss_fill(...) ss_after_write(ss_fill(__VA_ARGS__))
#define ss_copy(...) ss_after_write(ss_copy(__VA_ARGS__))
#define ss_move(...) ss_after_write(ss_move(__VA_ARGS__))
#define ss_swap(...) ss_after_write(ss_swap(__VA_ARGS__))
#define ss_accumulate(...) ss_after_write(ss_accumulate(__VA_ARGS__))
#define ss_add_into(...) ss_after_write(ss_add_into(__VA_ARGS__))
#define ss_add_inplace(...) ss_after_write(ss_add_inplace(__VA_ARGS__))
#define ss_sub_into(...) ss_after_write(ss_sub_into(__VA_ARGS__))
#define ss_sub_inplace(...) ss_after_write(ss_sub_inplace(__VA_ARGS__))
#define ss_mul_into(...) ss_after_write(ss_mul_into(__VA_ARGS__))
#define ss_mul_inplace(...) ss_after_write(ss_mul_inplace(__VA_ARGS__))
#define ss_div_into(...) ss_after_write(ss_div_into(__VA_ARGS__))
#define ss_div_inplace(...) ss_after_write(ss_div_inplace(__VA_ARGS__))
#define ss_minimum_into(...) ss_after_write(ss_minimum_into(__VA_ARGS__))
#define ss_minimum_inplace(...) ss_after_write(ss_minimum_inplace(__VA_ARGS__))
#define ss_maximum_into(...) ss_after_write(ss_maximum_into(__VA_ARGS__))
#define ss_maximum_inplace(...) ss_after_write(ss_maximum_inplace(__VA_ARGS__))
#define ss_add_scalar_into(...) ss_after_write(ss_add_scalar_into(__VA_ARGS__))
#define ss_add_scalar_inplace(...) ss_after_write(ss_add_scalar_inplace(__VA_ARGS__))
#define ss_sub_scalar_into(...) ss_after_write(ss_sub_scalar_into(__VA_ARGS__))
#define ss_sub_scalar_inplace(...) ss_after_write(ss_sub_scalar_inplace(__VA_ARGS__))
#define ss_mul_scalar_into(...) ss_after_write(ss_mul_scalar_into(__VA_ARGS__))
#define ss_mul_scalar_inplace(...) ss_after_write(ss_mul_scalar_inplace(__VA_ARGS__))
#define ss_div_scalar_into(...) ss_after_write(ss_div_scalar_into(__VA_ARGS__))
#define ss_div_scalar_inplace(...) ss_after_write(ss_div_scalar_inplace(__VA_ARGS__))
#define ss_minimum_scalar_into(...) ss_after_write(ss_minimum_scalar_into(__VA_ARGS__))
#define ss_minimum_scalar_inplace(...) ss_after_write(ss_minimum_scalar_inplace(__VA_ARGS__))
#define ss_maximum_scalar_into(...) ss_after_write(ss_maximum_scalar_into(__VA_ARGS__))
#define ss_maximum_scalar_inplace(...) ss_after_write(ss_maximum_scalar_inplace(__VA_ARGS__))
#define ss_sum_into(...) ss_after_write(ss_sum_into(__VA_ARGS__))
#define ss_minmax_into(...) ss_after_write(ss_minmax_into(__VA_ARGS__))
#define ss_matmul_into(...) ss_after_write(ss_matmul_into(__VA_ARGS__))
#endif

#endif
