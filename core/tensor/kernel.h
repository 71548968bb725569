/* The template of an elementwise kernel. The compiler vectorizes it, once for each common pattern of strides. */
#ifndef CORE_TENSOR_KERNEL_H
#define CORE_TENSOR_KERNEL_H

#include "core/tensor/loop.h"

#include <string.h>

enum { SS_GROUP = 4 };

#ifdef __x86_64__
#define SS_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define SS_VECTORIZED
#endif

#define SS_LESSER(a, b) ((a) < (b) || (a) != (a) ? (a) : (b))
#define SS_GREATER(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))

#define SS_EACH_COLUMN(unroll, statement) _Pragma(unroll) for (int64_t at = 0; at < block.columns.size; at++) statement

/* Defines the ss_kernel `name`, which stores `item_t combine(item_t a, item_t b)` in each element. */
#define SS_DEFINE_KERNEL(name, item_t, combine)                                                                        \
    SS_VECTORIZED static void name(const struct ss_block *given)                                                       \
    {                                                                                                                  \
        typedef item_t item;                                                                                           \
        const struct ss_block block = *given; /* a copy that no store can alias */                                     \
        const int64_t out_step = block.columns.strides[SS_OUT] / (int64_t)sizeof(item),                                \
                      a_step = block.columns.strides[SS_A] / (int64_t)sizeof(item),                                    \
                      b_step = block.columns.strides[SS_B] / (int64_t)sizeof(item);                                    \
        for (int64_t row = 0; row < block.rows.size; row++) {                                                          \
            item *out = (item *)ss_block_item(&block, SS_OUT, row, 0);                                                 \
            const item *a = (item *)ss_block_item(&block, SS_A, row, 0), first_a = *a;                                 \
            const item *b = (item *)ss_block_item(&block, SS_B, row, 0), first_b = *b;                                 \
            if (out_step == 1 && a_step == 1 && b_step == 1)                                                           \
                SS_EACH_COLUMN("GCC unroll 2", out[at] = combine(a[at], b[at]));                                       \
            else if (out_step == 1 && a_step == 1 && b_step == 0)                                                      \
                SS_EACH_COLUMN("GCC unroll 2", out[at] = combine(a[at], first_b));                                     \
            else if (out_step == 1 && a_step == 0 && b_step == 1)                                                      \
                SS_EACH_COLUMN("GCC unroll 2", out[at] = combine(first_a, b[at]));                                     \
            else {                                                                                                     \
                int64_t done = 0;                                                                                      \
                /* Loads before stores let the compiler gather narrow items into one vector. */                        \
                for (; sizeof(item) < 8 && out_step == 1 && done + SS_GROUP <= block.columns.size; done += SS_GROUP) { \
                    item group[SS_GROUP];                                                                              \
                    for (int at = 0; at < SS_GROUP; at++)                                                              \
                        group[at] = combine(a[(done + at) * a_step], b[(done + at) * b_step]);                         \
                    memcpy(out + done, group, sizeof group);                                                           \
                }                                                                                                      \
                _Pragma("GCC unroll 4") for (int64_t at = done; at < block.columns.size; at++) out[at * out_step] =    \
                    combine(a[at * a_step], b[at * b_step]);                                                           \
            }                                                                                                          \
        }                                                                                                              \
    }

#endif
