/* Reductions. The loop runs over the output, and a kernel folds the line of inputs behind each element. */
#include "core/tensor/copy.h"
#include "core/tensor/kernel.h"
#include "core/tensor/trace.h"

#include <stridescope/operations.h>

/* Lines are folded side by side: many if that is the direction of memory, else enough to hide the latency. */
enum { MANY_LINES = 256, FEW_LINES = 4 };

struct line {
    int64_t size, stride;
};

#define DEFINE_FOLD(name, item_t, widen, total_t, combine, result_t, narrow)                                       \
    static void name(const struct ss_block *block)                                                                 \
    {                                                                                                              \
        const struct line line = *(const struct line *)block->context;                                             \
        const int64_t step = block->columns.strides[SS_A], size = block->columns.size;                             \
        const int64_t width = ss_magnitude(step) < ss_magnitude(line.stride) ? MANY_LINES : FEW_LINES;             \
        for (int64_t row = 0; row < block->rows.size; row++)                                                       \
            for (int64_t column = 0; column < size; column += width) {                                             \
                const char *items = ss_block_item(block, SS_A, row, column);                                       \
                const int64_t count = size - column < width ? size - column : width;                               \
                total_t totals[MANY_LINES];                                                                        \
                for (int64_t lane = 0; lane < count; lane++)                                                       \
                    totals[lane] = (total_t)widen(*(const item_t *)(items + lane * step));                         \
                for (int64_t at = 1; at < line.size; at++)                                                         \
                    for (int64_t lane = 0; lane < count; lane++) {                                                 \
                        total_t value = (total_t)widen(*(const item_t *)(items + at * line.stride + lane * step)); \
                        totals[lane] = combine(totals[lane], value);                                               \
                    }                                                                                              \
                for (int64_t lane = 0; lane < count; lane++)                                                       \
                    *(result_t *)ss_block_item(block, SS_OUT, row, column + lane) = narrow(totals[lane]);          \
            }                                                                                                      \
    }

#define PLUS(a, b) ((a) + (b))
#define DEFINE_SUM_INT(name, item_t, widen, narrow) DEFINE_FOLD(name, item_t, widen, uint64_t, PLUS, uint64_t, )
#define DEFINE_SUM_FLOAT(name, item_t, widen, narrow) DEFINE_FOLD(name, item_t, widen, double, PLUS, item_t, narrow)
#define DEFINE_SUM_UINT DEFINE_SUM_INT
#define DEFINE_SUM_BFLOAT DEFINE_SUM_FLOAT

#define DEFINE_FOLDS(constant, name, kind, item_t, value_t, widen, narrow)         \
    DEFINE_SUM_##kind(sum_##name, item_t, widen, narrow)                           \
        DEFINE_FOLD(min_##name, item_t, widen, value_t, SS_LESSER, item_t, narrow) \
            DEFINE_FOLD(max_##name, item_t, widen, value_t, SS_GREATER, item_t, narrow)
SS_EACH_DTYPE(DEFINE_FOLDS)

enum fold { SUM, MIN, MAX, FOLD_COUNT };

#define KERNELS(constant, name, ...) [constant] = {sum_##name, min_##name, max_##name},
static ss_kernel *const kernels[SS_DTYPE_COUNT][FOLD_COUNT] = {SS_EACH_DTYPE(KERNELS)};

struct reduction {
    struct ss_tensor starts; /* the first element of each line */
    struct line line;
    enum ss_dtype result_dtype;
    struct ss_tensor *packed; /* a copy, when all elements are reduced and are not one line */
    int64_t sizes[SS_MAX_RANK], strides[SS_MAX_RANK];
};

static void reduction_deinit(struct reduction *reduction)
{
    ss_discard(reduction->packed);
}
#define REDUCTION __attribute__((cleanup(reduction_deinit))) struct reduction

static bool reduction_init(const char *op, enum fold fold, const struct ss_tensor *tensor, int dim,
                           struct reduction *ret)
{
    ret->packed = NULL;
    if (!ss_check_readable(op, tensor) || (dim != SS_ALL_DIMS && !ss_resolve_dim(op, tensor->rank, &dim)))
        return false;
    ret->starts = (struct ss_tensor){NULL, tensor->data, tensor->dtype, 0, ret->sizes, ret->strides};
    if (dim == SS_ALL_DIMS) {
        if (!ss_is_contiguous(tensor)) {
            ret->packed = ss_pack(op, tensor);
            if (!ret->packed)
                return false;
            ret->starts.data = ret->packed->data;
        }
        ret->line = (struct line){ss_count(tensor), ss_itemsize(tensor)};
    } else {
        ret->line = (struct line){tensor->sizes[dim], tensor->strides[dim]};
        ret->starts.rank = tensor->rank - 1;
        for (int to = 0; to < ret->starts.rank; to++) {
            ret->sizes[to] = tensor->sizes[to + (to >= dim)];
            ret->strides[to] = tensor->strides[to + (to >= dim)];
        }
    }
    enum stridescope_kind kind = ss_dtypes[tensor->dtype].kind;
    ret->result_dtype = fold != SUM || !ss_is_integer(kind) ? tensor->dtype
                        : kind == STRIDESCOPE_INT           ? SS_INT64
                                                            : SS_UINT64;
    return fold == SUM || ret->line.size ||
           SS_FAIL(op, SS_ERROR_SHAPE, "shape %s has no element to choose from", ss_dims_text(ss_sizes(tensor)).text);
}

static bool check_output(const char *op, const struct reduction *reduction, const struct ss_tensor *out)
{
    return ss_check_output(op, out, reduction->result_dtype, ss_sizes(&reduction->starts));
}

static void run(const struct reduction *reduction, enum fold fold, const struct ss_tensor *out)
{
    const struct ss_tensor *starts = &reduction->starts;
    if (reduction->line.size)
        ss_loop(kernels[starts->dtype][fold], &reduction->line, out, starts, starts);
    else
        ss_fill_elements(out, 0);
}

static struct ss_tensor *reduce_new(const char *op, enum fold fold, const struct ss_tensor *tensor, int dim)
{
    REDUCTION reduction;
    if (!reduction_init(op, fold, tensor, dim, &reduction))
        return NULL;
    struct ss_tensor *result = ss_allocate(op, reduction.result_dtype, ss_sizes(&reduction.starts));
    if (ss_made(op, 0, tensor, STRIDESCOPE_READ, result))
        run(&reduction, fold, result);
    return result;
}

struct ss_tensor *ss_sum(const struct ss_tensor *tensor, int dim)
{
    return reduce_new(__func__, SUM, tensor, dim);
}

struct ss_tensor *ss_min(const struct ss_tensor *tensor, int dim)
{
    return reduce_new(__func__, MIN, tensor, dim);
}

struct ss_tensor *ss_max(const struct ss_tensor *tensor, int dim)
{
    return reduce_new(__func__, MAX, tensor, dim);
}

bool ss_sum_into(struct ss_tensor *out, const struct ss_tensor *tensor, int dim)
{
    REDUCTION reduction;
    if (!reduction_init(__func__, SUM, tensor, dim, &reduction) || !check_output(__func__, &reduction, out))
        return false;
    SS_TRACE(__func__, 0, {"out", STRIDESCOPE_WRITE, ss_describe(out)},
             {"tensor", STRIDESCOPE_READ, ss_describe(tensor)});
    run(&reduction, SUM, out);
    return true;
}

bool ss_minmax_into(struct ss_tensor *min, struct ss_tensor *max, const struct ss_tensor *tensor, int dim)
{
    REDUCTION reduction;
    if (!reduction_init(__func__, MIN, tensor, dim, &reduction) || !check_output(__func__, &reduction, min) ||
        !check_output(__func__, &reduction, max))
        return false;
    SS_TRACE(__func__, 0, {"min", STRIDESCOPE_WRITE, ss_describe(min)}, {"max", STRIDESCOPE_WRITE, ss_describe(max)},
             {"tensor", STRIDESCOPE_READ, ss_describe(tensor)});
    run(&reduction, MIN, min);
    run(&reduction, MAX, max);
    return true;
}
