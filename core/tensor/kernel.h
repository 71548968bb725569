/* The template of an elementwise kernel. The compiler vectorizes it, once for each common pattern of strides. */
#ifndef CORE_TENSOR_KERNEL_H
#define CORE_TENSOR_KERNEL_H

#include "core/tensor/loop.h"
#include "core/tensor/stream.h"

#include <string.h>

#ifdef __x86_64__
#define SS_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define SS_VECTORIZED
#endif

/* How many items lie between an operand's columns. */
#define SS_STEP(block, operand, item_t) ((block)->columns.strides[operand] / (int64_t)sizeof(item_t))

/* NaN wins from either side. */
#define SS_LESSER(a, b) (((a) < (b)) | ((a) != (a)) ? (a) : (b))
#define SS_GREATER(a, b) (((a) > (b)) | ((a) != (a)) ? (a) : (b))

/* Runs `statement` for each index `at`, unrolled as the pragma says. */
#define SS_EACH(unroll, from, to, statement) _Pragma(unroll) for (int64_t at = (from); at < (to); at++) statement

/* Defines name_streamed(), for a long dense row whose output is not an input. */
#define SS_DEFINE_STREAMED(name, item_t, combine)                                                 \
    SS_INLINE void name##_streamed(item_t out[], const item_t *a, const item_t *b, int64_t size)  \
    {                                                                                             \
        enum { PER_LINE = SS_CACHE_LINE / sizeof(item_t) };                                       \
        for (int64_t done = 0; done < size;) {                                                    \
            if ((uintptr_t)(out + done) % SS_CACHE_LINE || size - done < PER_LINE) {              \
                out[done] = combine(a[done], b[done]);                                            \
                done++;                                                                           \
                continue;                                                                         \
            }                                                                                     \
            _Alignas(SS_CACHE_LINE) item_t line[PER_LINE];                                        \
            SS_EACH("GCC unroll 4", 0, PER_LINE, line[at] = combine(a[done + at], b[done + at])); \
            ss_stream_line(out + done, line);                                                     \
            done += PER_LINE;                                                                     \
        }                                                                                         \
        ss_stream_end();                                                                          \
    }

/* Defines name_strided(), for any row. Loads before stores let the compiler gather narrow items into one vector. */
#define SS_DEFINE_STRIDED(name, item_t, combine)                                                                    \
    SS_INLINE void name##_strided(item_t out[], int64_t out_step, const item_t *a, int64_t a_step, const item_t *b, \
                                  int64_t b_step, int64_t size)                                                     \
    {                                                                                                               \
        enum { GROUP = sizeof(item_t) < 8 ? 4 : 2 };                                                                \
        int64_t done = 0;                                                                                           \
        for (; out_step == 1 && done + GROUP <= size; done += GROUP) {                                              \
            item_t group[GROUP];                                                                                    \
            for (int at = 0; at < GROUP; at++)                                                                      \
                group[at] = combine(a[(done + at) * a_step], b[(done + at) * b_step]);                              \
            memcpy(out + done, group, sizeof group);                                                                \
        }                                                                                                           \
        SS_EACH("GCC unroll 4", done, size, out[at * out_step] = combine(a[at * a_step], b[at * b_step]));          \
    }

/* Defines the ss_kernel `name`, which stores `item_t combine(item_t a, item_t b)` in each element. */
#define SS_DEFINE_KERNEL(name, item_t, combine)                                                       \
    SS_DEFINE_STREAMED(name, item_t, combine)                                                         \
    SS_DEFINE_STRIDED(name, item_t, combine)                                                          \
    SS_VECTORIZED static void name(const struct ss_block *given)                                      \
    {                                                                                                 \
        typedef item_t item;                                                                          \
        const struct ss_block block = *given; /* a copy that no store can alias */                    \
        const int64_t out_step = SS_STEP(&block, SS_OUT, item), a_step = SS_STEP(&block, SS_A, item), \
                      b_step = SS_STEP(&block, SS_B, item), size = block.columns.size;                \
        const bool is_dense = out_step == 1 && a_step == 1 && b_step == 1;                            \
        for (int64_t row = 0; row < block.rows.size; row++) {                                         \
            item *out = (item *)ss_block_item(&block, SS_OUT, row, 0);                                \
            const item *a = (item *)ss_block_item(&block, SS_A, row, 0), first_a = *a;                \
            const item *b = (item *)ss_block_item(&block, SS_B, row, 0), first_b = *b;                \
            if (is_dense && size * sizeof(item) >= SS_STREAM_FROM_BYTES && out != a && out != b)      \
                name##_streamed(out, a, b, size);                                                     \
            else if (is_dense)                                                                        \
                SS_EACH("GCC unroll 2", 0, size, out[at] = combine(a[at], b[at]));                    \
            else if (out_step == 1 && a_step == 1 && b_step == 0)                                     \
                SS_EACH("GCC unroll 2", 0, size, out[at] = combine(a[at], first_b));                  \
            else if (out_step == 1 && a_step == 0 && b_step == 1)                                     \
                SS_EACH("GCC unroll 2", 0, size, out[at] = combine(first_a, b[at]));                  \
            else                                                                                      \
                name##_strided(out, out_step, a, a_step, b, b_step, size);                            \
        }                                                                                             \
    }

#endif
