/*
 * The one loop over elements. It broadcasts, orders the dimensions for the cache, merges those that continue each
 * other, and hands a kernel one block of rows at a time. Kernels know a dtype and an operation, and no shapes.
 *
 * No pointer here or in a kernel is `restrict`: overlapping operands give wrong values, never undefined behaviour.
 */
#ifndef CORE_TENSOR_LOOP_H
#define CORE_TENSOR_LOOP_H

#include "core/tensor/tensor.h"

enum { SS_OUT, SS_A, SS_B, SS_OPERANDS };

struct ss_axis {
    int64_t size;
    int64_t strides[SS_OPERANDS];
};

struct ss_block {
    char *data[SS_OPERANDS];
    struct ss_axis rows, columns;
    const void *context;
};

typedef void ss_kernel(const struct ss_block *block);

static inline char *ss_block_item(const struct ss_block *block, int operand, int64_t row, int64_t column)
{
    return block->data[operand] + row * block->rows.strides[operand] + column * block->columns.strides[operand];
}

/* Visits every index of `out` once. The inputs broadcast to its shape; a kernel with one input gets it twice. */
void ss_loop(ss_kernel *kernel, const void *context, const struct ss_tensor *out, const struct ss_tensor *a,
             const struct ss_tensor *b);

#endif
