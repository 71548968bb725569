/* What every elementwise operation does before its loop: check the operands, make the result, and report. */
#ifndef CORE_TENSOR_ELEMENTWISE_H
#define CORE_TENSOR_ELEMENTWISE_H

#include "core/tensor/tensor.h"

/* An uninitialized result for two inputs, or for one, in the memory order of the first. */
struct ss_tensor *ss_elementwise_result(const char *op, enum ss_dtype dtype, const struct ss_tensor *a,
                                        const struct ss_tensor *b);
struct ss_tensor *ss_unary_result(const char *op, const struct ss_tensor *tensor);

/* For an operation with one input that writes to `out`, which may be that input. */
bool ss_unary_output(const char *op, const struct ss_tensor *out, const struct ss_tensor *tensor);

#endif
