/*
 * Functions of each element, on the CPU. Each has three forms: one returns new storage, in the memory order of its
 * input; `_into` writes to `out`, to which the input broadcasts; and `_inplace` writes to the input.
 *
 * The rules of <stridescope/operations.h> hold: `out` has the input's dtype, and is the very same elements as the input
 * or shares no byte with it.
 */
#ifndef STRIDESCOPE_UNARY_H
#define STRIDESCOPE_UNARY_H

#include <stridescope/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* -x, for every dtype. Integers wrap around. */
SS_API struct ss_tensor *ss_neg(const struct ss_tensor *tensor);
SS_API bool ss_neg_into(struct ss_tensor *out, const struct ss_tensor *tensor);
SS_API bool ss_neg_inplace(struct ss_tensor *tensor);

/* |x|, for every dtype. The lowest signed integer stays as it is. */
SS_API struct ss_tensor *ss_abs(const struct ss_tensor *tensor);
SS_API bool ss_abs_into(struct ss_tensor *out, const struct ss_tensor *tensor);
SS_API bool ss_abs_inplace(struct ss_tensor *tensor);

/* The square root. This and the next six take floats only. */
SS_API struct ss_tensor *ss_sqrt(const struct ss_tensor *tensor);
SS_API bool ss_sqrt_into(struct ss_tensor *out, const struct ss_tensor *tensor);
SS_API bool ss_sqrt_inplace(struct ss_tensor *tensor);

/* e to the power of x. */
SS_API struct ss_tensor *ss_exp(const struct ss_tensor *tensor);
SS_API bool ss_exp_into(struct ss_tensor *out, const struct ss_tensor *tensor);
SS_API bool ss_exp_inplace(struct ss_tensor *tensor);

/* The natural logarithm. */
SS_API struct ss_tensor *ss_log(const struct ss_tensor *tensor);
SS_API bool ss_log_into(struct ss_tensor *out, const struct ss_tensor *tensor);
SS_API bool ss_log_inplace(struct ss_tensor *tensor);

/* The sine, of radians. */
SS_API struct ss_tensor *ss_sin(const struct ss_tensor *tensor);
SS_API bool ss_sin_into(struct ss_tensor *out, const struct ss_tensor *tensor);
SS_API bool ss_sin_inplace(struct ss_tensor *tensor);

/* The cosine, of radians. */
SS_API struct ss_tensor *ss_cos(const struct ss_tensor *tensor);
SS_API bool ss_cos_into(struct ss_tensor *out, const struct ss_tensor *tensor);
SS_API bool ss_cos_inplace(struct ss_tensor *tensor);

/* The hyperbolic tangent. */
SS_API struct ss_tensor *ss_tanh(const struct ss_tensor *tensor);
SS_API bool ss_tanh_into(struct ss_tensor *out, const struct ss_tensor *tensor);
SS_API bool ss_tanh_inplace(struct ss_tensor *tensor);

/* 1 / (1 + exp(-x)) */
SS_API struct ss_tensor *ss_sigmoid(const struct ss_tensor *tensor);
SS_API bool ss_sigmoid_into(struct ss_tensor *out, const struct ss_tensor *tensor);
SS_API bool ss_sigmoid_inplace(struct ss_tensor *tensor);

/* A function of your own. It is called for the elements in any order, and must not touch the operands. */
typedef double ss_map_function(double value, void *context);

/* function(x, context), for every dtype. Elements go to a double and back as in ss_convert(). */
SS_API struct ss_tensor *ss_map(const struct ss_tensor *tensor, ss_map_function *function, void *context);
SS_API bool ss_map_into(struct ss_tensor *out, const struct ss_tensor *tensor, ss_map_function *function,
                        void *context);
SS_API bool ss_map_inplace(struct ss_tensor *tensor, ss_map_function *function, void *context);

#ifdef __cplusplus
}
#endif

/* See ss_after_write(). */
#ifndef SS_BUILDING_LIBRARY
#define ss_neg_into(...) ss_after_write(ss_neg_into(__VA_ARGS__))
#define ss_neg_inplace(...) ss_after_write(ss_neg_inplace(__VA_ARGS__))
#define ss_abs_into(...) ss_after_write(ss_abs_into(__VA_ARGS__))
#define ss_abs_inplace(...) ss_after_write(ss_abs_inplace(__VA_ARGS__))
#define ss_sqrt_into(...) ss_after_write(ss_sqrt_into(__VA_ARGS__))
#define ss_sqrt_inplace(...) ss_after_write(ss_sqrt_inplace(__VA_ARGS__))
#define ss_exp_into(...) ss_after_write(ss_exp_into(__VA_ARGS__))
#define ss_exp_inplace(...) ss_after_write(ss_exp_inplace(__VA_ARGS__))
#define ss_log_into(...) ss_after_write(ss_log_into(__VA_ARGS__))
#define ss_log_inplace(...) ss_after_write(ss_log_inplace(__VA_ARGS__))
#define ss_sin_into(...) ss_after_write(ss_sin_into(__VA_ARGS__))
#define ss_sin_inplace(...) ss_after_write(ss_sin_inplace(__VA_ARGS__))
#define ss_cos_into(...) ss_after_write(ss_cos_into(__VA_ARGS__))
#define ss_cos_inplace(...) ss_after_write(ss_cos_inplace(__VA_ARGS__))
#define ss_tanh_into(...) ss_after_write(ss_tanh_into(__VA_ARGS__))
#define ss_tanh_inplace(...) ss_after_write(ss_tanh_inplace(__VA_ARGS__))
#define ss_sigmoid_into(...) ss_after_write(ss_sigmoid_into(__VA_ARGS__))
#define ss_sigmoid_inplace(...) ss_after_write(ss_sigmoid_inplace(__VA_ARGS__))
#define ss_map_into(...) ss_after_write(ss_map_into(__VA_ARGS__))
#define ss_map_inplace(...) ss_after_write(ss_map_inplace(__VA_ARGS__))
#endif

#endif
