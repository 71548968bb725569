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

/*
 * Defines the ss_kernel `name`, which runs `statement` for one element after another, with pointers `out`, `a` and `b`
 * to its items. It is far quicker to compile than SS_DEFINE_KERNEL, and takes operands of different types.
 */
#define SS_DEFINE_PLAIN_KERNEL(name, out_t, a_t, b_t, statement)                                                 \
    static void name(const struct ss_block *given)                                                               \
    {                                                                                                            \
        const struct ss_block block = *given;                                                                    \
        for (int64_t row = 0; row < block.rows.size; row++)                                                      \
            for (int64_t at = 0; at < block.columns.size; at++) {                                                \
                __attribute__((unused)) __typeof__(out_t) *out = (void *)ss_block_item(&block, SS_OUT, row, at); \
                __attribute__((unused)) __typeof__(a_t) *a = (void *)ss_block_item(&block, SS_A, row, at);       \
                __attribute__((unused)) __typeof__(b_t) *b = (void *)ss_block_item(&block, SS_B, row, at);       \
                statement;                                                                                       \
            }                                                                                                    \
    }

/* Visits every index of `out` once. The inputs broadcast to its shape; a kernel with one input gets it twice. */
void ss_loop(ss_kernel *kernel, const void *context, const struct ss_tensor *out, const struct ss_tensor *a,
             const struct ss_tensor *b);

#endif
