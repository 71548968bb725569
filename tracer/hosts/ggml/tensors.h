/* Tensors as operands. Sizes run from the outermost dimension in, and a quantized block counts as one element. */
#pragma once

#include "tracer/hosts/ggml/lifetimes.h"
#include "tracer/record/operation.h"

enum making {
    MADE_ONCE,  /* only if the trace does not know it yet */
    MADE_ANEW,  /* as a node is each time, or it would pass for an old view whose bytes were overwritten */
    MADE_EARLY, /* anew, in place of the next time */
    MADE_APART, /* anew, and not as a view of the tensor that has the memory */
};

/* Reports the making of the tensor. `stack` stands in for an unknown builder's. */
void tensor_introduce(const ggml_tensor *tensor, enum making making, uint64_t stack);

/* Fills in all but the use and the parameter. False if the tensor has no memory. */
bool tensor_describe(const ggml_tensor *tensor, struct operand_record *ret);

/* Gives the operand another layout, in ggml's order, which makes it a view for this operation only. */
void operand_reshape(struct operand_record *operand, int type, const int64_t *sizes, const int64_t *strides);

/* The id of an operator whose parameters are `dst`, `src0`, `src1` and so on. `name` must outlive the process. */
uint64_t ggml_operator(const char *name, unsigned traits);
