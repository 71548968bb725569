#include "core/tensor/fold.h"

#include "core/tensor/kernel.h"

#include <sys/param.h>

/* A lane is one of several totals that grow side by side. Few stay in registers, and many in the first cache. */
enum { STRIDED_LANES = 8, LONG_LINE = 32, FEW_BYTES = 256, MANY_BYTES = 16 << 10 };

/* What ss_fold_all() has folded so far. */
struct progress {
    bool has_begun;
    char total[sizeof(double)];
    void *out;
    double divisor;
};

/* Defines name_lanes(), which sets totals[lane] to the fold of items[lane * step + at * stride] over `size` places. */
#define DEFINE_LANES(name, item_t, widen, total_t, combine)                                                   \
    SS_INLINE void name##_lanes(total_t totals[restrict], int64_t lanes, int64_t step, const item_t *items,   \
                                int64_t size, int64_t stride)                                                 \
    {                                                                                                         \
        for (int64_t lane = 0; lane < lanes; lane++)                                                          \
            totals[lane] = (total_t)widen(items[lane * step]);                                                \
        for (int64_t at = 1; at < size; at++)                                                                 \
            for (int64_t lane = 0; lane < lanes; lane++) {                                                    \
                const total_t total = totals[lane], value = (total_t)widen(items[lane * step + at * stride]); \
                totals[lane] = combine(total, value);                                                         \
            }                                                                                                 \
    }

/* Defines name_line(), which returns the fold of one line, and name_dealt(), which deals one out to some lanes. */
#define DEFINE_LINE(name, item_t, widen, total_t, combine)                                                          \
    SS_INLINE total_t name##_dealt(const int lanes, const item_t *items, int64_t size, int64_t stride)              \
    {                                                                                                               \
        total_t totals[FEW_BYTES / sizeof(total_t)];                                                                \
        name##_lanes(totals, lanes, stride, items, size / lanes, lanes * stride);                                   \
        _Pragma("GCC unroll 8") for (int half = lanes / 2; half; half /= 2) for (int lane = 0; lane < half; lane++) \
            totals[lane] = combine(totals[lane], totals[lane + half]);                                              \
        return totals[0];                                                                                           \
    }                                                                                                               \
    SS_VECTORIZED static total_t name##_line(const item_t *items, int64_t size, int64_t stride)                     \
    {                                                                                                               \
        enum { DENSE_LANES = FEW_BYTES / sizeof(total_t) };                                                         \
        total_t total = (total_t)widen(*items);                                                                     \
        int64_t done = 1;                                                                                           \
        if (stride == 1 && size >= DENSE_LANES) {                                                                   \
            total = name##_dealt(DENSE_LANES, items, size, 1);                                                      \
            done = size - size % DENSE_LANES;                                                                       \
        }                                                                                                           \
        if (size - done >= STRIDED_LANES) {                                                                         \
            const total_t more = name##_dealt(STRIDED_LANES, items + done * stride, size - done, stride);           \
            total = combine(total, more);                                                                           \
            done = size - (size - done) % STRIDED_LANES;                                                            \
        }                                                                                                           \
        for (; done < size; done++)                                                                                 \
            total = combine(total, (total_t)widen(items[done * stride]));                                           \
        return total;                                                                                               \
    }

/* Defines the kernels name_lines() and name_all(). Long lines that run the way of memory are taken one by one. */
#define DEFINE_FOLD(name, item_t, widen, total_t, combine, finish, result_t, narrow)                                   \
    DEFINE_LANES(name, item_t, widen, total_t, combine)                                                                \
    DEFINE_LINE(name, item_t, widen, total_t, combine)                                                                 \
    SS_VECTORIZED static void name##_lines(const struct ss_block *given)                                               \
    {                                                                                                                  \
        const struct ss_block block = *given;                                                                          \
        const struct ss_line line = *(const struct ss_line *)block.context;                                            \
        const int64_t step = SS_STEP(&block, SS_A, item_t), stride = line.stride / (int64_t)sizeof(item_t);            \
        const int64_t width = lanes_for(&block, line, sizeof(total_t));                                                \
        total_t totals[MANY_BYTES / sizeof(total_t)];                                                                  \
        for (int64_t row = 0; row < block.rows.size; row++)                                                            \
            for (int64_t column = 0; column < block.columns.size; column += width) {                                   \
                const item_t *items = (const item_t *)ss_block_item(&block, SS_A, row, column);                        \
                const int64_t lanes = MIN(block.columns.size - column, width);                                         \
                if (lanes == 1)                                                                                        \
                    totals[0] = name##_line(items, line.size, stride);                                                 \
                else if (step == 1)                                                                                    \
                    name##_lanes(totals, lanes, 1, items, line.size, stride);                                          \
                else                                                                                                   \
                    name##_lanes(totals, lanes, step, items, line.size, stride);                                       \
                char *out = ss_block_item(&block, SS_OUT, row, column);                                                \
                for (int64_t lane = 0; lane < lanes; lane++)                                                           \
                    ((result_t *)out)[lane * SS_STEP(&block, SS_OUT, result_t)] =                                      \
                        narrow(finish(totals[lane], line.divisor));                                                    \
            }                                                                                                          \
    }                                                                                                                  \
    static void name##_all(const struct ss_block *block)                                                               \
    {                                                                                                                  \
        struct progress *progress = (struct progress *)block->context;                                                 \
        total_t total;                                                                                                 \
        memcpy(&total, progress->total, sizeof total);                                                                 \
        for (int64_t row = 0; row < block->rows.size; row++, progress->has_begun = true) {                             \
            const total_t value = name##_line((const item_t *)ss_block_item(block, SS_A, row, 0), block->columns.size, \
                                              SS_STEP(block, SS_A, item_t));                                           \
            total = progress->has_begun ? combine(total, value) : value;                                               \
        }                                                                                                              \
        memcpy(progress->total, &total, sizeof total);                                                                 \
        *(result_t *)progress->out = narrow(finish(total, progress->divisor));                                         \
    }

/* How many lines to fold side by side. */
static inline int64_t lanes_for(const struct ss_block *block, struct ss_line line, int64_t total_bytes)
{
    if (ss_magnitude(block->columns.strides[SS_A]) < ss_magnitude(line.stride))
        return MANY_BYTES / total_bytes;
    return line.size >= LONG_LINE ? 1 : FEW_BYTES / total_bytes;
}

#define PLUS(a, b) ((a) + (b))
#define WHOLE(total, divisor) (total)
#define DIVIDED(total, divisor) ((divisor) == 1 ? (total) : (total) / (divisor))
#define DEFINE_SUM_INT(name, item_t, value_t, widen, narrow) \
    DEFINE_FOLD(name, item_t, widen, uint64_t, PLUS, WHOLE, uint64_t, )
#define DEFINE_SUM_FLOAT(name, item_t, value_t, widen, narrow)            \
    static inline item_t name##_round(double total)                       \
    {                                                                     \
        return narrow(SS_TO_VALUE(item_t, value_t, ss_odd_float, total)); \
    }                                                                     \
    DEFINE_FOLD(name, item_t, widen, double, PLUS, DIVIDED, item_t, name##_round)
#define DEFINE_SUM_UINT DEFINE_SUM_INT
#define DEFINE_SUM_BFLOAT DEFINE_SUM_FLOAT

#define DEFINE_SUM(constant, name, kind, item_t, value_t, widen, narrow) \
    DEFINE_SUM_##kind(sum_##name, item_t, value_t, widen, narrow)
#define DEFINE_EXTREMES(constant, name, kind, item_t, value_t, widen, narrow)         \
    DEFINE_FOLD(min_##name, item_t, widen, value_t, SS_LESSER, WHOLE, item_t, narrow) \
    DEFINE_FOLD(max_##name, item_t, widen, value_t, SS_GREATER, WHOLE, item_t, narrow)
SS_EACH_DTYPE(DEFINE_SUM)
SS_EACH_DTYPE(DEFINE_EXTREMES)

#define KERNELS(constant, name, ...)                      \
    [constant] = {{sum_##name##_lines, sum_##name##_all}, \
                  {min_##name##_lines, min_##name##_all}, \
                  {max_##name##_lines, max_##name##_all}},
static const struct {
    ss_kernel *lines, *all;
} kernels[SS_DTYPE_COUNT][SS_FOLD_COUNT] = {SS_EACH_DTYPE(KERNELS)};

void ss_fold_lines(enum ss_fold fold, const struct ss_tensor *out, const struct ss_tensor *starts, struct ss_line line)
{
    ss_loop(kernels[starts->dtype][fold].lines, &line, out, starts, starts);
}

void ss_fold_all(enum ss_fold fold, const struct ss_tensor *out, const struct ss_tensor *tensor, double divisor)
{
    /* In the output's place, the input orders the loop by its own memory. */
    ss_loop(kernels[tensor->dtype][fold].all, &(struct progress){.out = out->data, .divisor = divisor}, tensor, tensor,
            tensor);
}
