/* Tensors as operands. Sizes run from the outermost dimension in, and a quantized block counts as one element. */
#pragma once

#include "tracer/ggml/lifetimes.h"
#include "tracer/operation.h"

/*
 * Reports the making of the tensor, if the stream does not know it yet. A node is made `anew` each time it is computed,
 * or it would pass for an old view whose bytes were overwritten. `stack` stands in for an unknown builder's.
 */
void tensor_introduce(const ggml_tensor *tensor, bool anew, uint64_t stack);

/* Fills in all but the use and the parameter. False if the tensor has no memory. */
bool tensor_describe(const ggml_tensor *tensor, struct operand_record *ret);

/* Gives the operand another layout, in ggml's order, which makes it a view for this operation only. */
void operand_reshape(struct operand_record *operand, int type, const int64_t *sizes, const int64_t *strides);

/* The id of an operator whose parameters are `dst`, `src0`, `src1` and so on. `name` must outlive the process. */
uint64_t ggml_operator(const char *name, unsigned traits);
