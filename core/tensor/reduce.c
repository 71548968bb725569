/* Sums, means and extremes, along one dimension or all: their checks, results and reports. */
#include "core/tensor/copy.h"
#include "core/tensor/fold.h"
#include "core/tensor/trace.h"

#include <stridescope/operations.h>

struct reduction {
    const struct ss_tensor *tensor;
    int dim;
    struct ss_tensor starts; /* the first element of each line; it has the shape of the result */
    struct ss_line line;
    enum ss_dtype result_dtype;
    int64_t sizes[SS_MAX_RANK], strides[SS_MAX_RANK];
};

static bool reduction_init(const char *op, enum ss_fold fold, const struct ss_tensor *tensor, int dim,
                           struct reduction *ret)
{
    if (!ss_check_readable(op, tensor) || (dim != SS_ALL_DIMS && !ss_resolve_dim(op, tensor->rank, &dim)))
        return false;
    ret->tensor = tensor;
    ret->dim = dim;
    ret->starts = (struct ss_tensor){NULL, tensor->data, tensor->dtype, 0, ret->sizes, ret->strides};
    if (dim == SS_ALL_DIMS) {
        ret->line = (struct ss_line){.size = ss_count(tensor), .divisor = 1};
    } else {
        ret->line = (struct ss_line){tensor->sizes[dim], tensor->strides[dim], 1};
        ret->starts.rank = tensor->rank - 1;
        for (int to = 0; to < ret->starts.rank; to++) {
            ret->sizes[to] = tensor->sizes[to + (to >= dim)];
            ret->strides[to] = tensor->strides[to + (to >= dim)];
        }
    }
    enum stridescope_kind kind = ss_dtypes[tensor->dtype].kind;
    ret->result_dtype = fold != SS_SUM || !ss_is_integer(kind) ? tensor->dtype
                        : kind == STRIDESCOPE_INT              ? SS_INT64
                                                               : SS_UINT64;
    return fold == SS_SUM || ret->line.size ||
           SS_FAIL(op, SS_ERROR_SHAPE, "shape %s has no element to choose from", ss_dims_text(ss_sizes(tensor)).text);
}

static bool check_output(const char *op, const struct reduction *reduction, const struct ss_tensor *out)
{
    return ss_check_output(op, out, reduction->result_dtype, ss_sizes(&reduction->starts));
}

static void run(const struct reduction *reduction, enum ss_fold fold, const struct ss_tensor *out)
{
    if (!reduction->line.size)
        ss_fill_elements(out, reduction->line.divisor ? 0 : NAN);
    else if (reduction->starts.rank && reduction->dim != SS_ALL_DIMS)
        ss_fold_lines(fold, out, &reduction->starts, reduction->line);
    else
        ss_fold_all(fold, out, reduction->tensor, reduction->line.divisor);
}

/* Puts the reduced dimensions back into the shape of the result, with a size of 1. */
static void keep_dims(struct reduction *reduction)
{
    const struct ss_tensor *tensor = reduction->tensor;
    reduction->starts.rank = tensor->rank;
    for (int dim = 0; dim < tensor->rank; dim++) {
        reduction->sizes[dim] = reduction->dim == SS_ALL_DIMS || reduction->dim == dim ? 1 : tensor->sizes[dim];
        reduction->strides[dim] = tensor->strides[dim];
    }
}

enum option { KEEPS_DIMS = 1 << 0, AVERAGES = 1 << 1 };

static struct ss_tensor *reduce_new(const char *op, enum ss_fold fold, unsigned options, const struct ss_tensor *tensor,
                                    int dim)
{
    struct reduction reduction;
    if ((options & AVERAGES && !ss_check_floats(op, tensor)) || !reduction_init(op, fold, tensor, dim, &reduction))
        return NULL;
    if (options & KEEPS_DIMS)
        keep_dims(&reduction);
    if (options & AVERAGES)
        reduction.line.divisor = (double)reduction.line.size;
    struct ss_tensor *result = ss_allocate(op, reduction.result_dtype, ss_sizes(&reduction.starts));
    if (!result)
        return NULL;
    ss_follow_memory_order(result, &reduction.starts);
    ss_made(op, 0, tensor, STRIDESCOPE_READ, result);
    run(&reduction, fold, result);
    return result;
}

#define DEFINE_REDUCTION(name, fold, options)                                   \
    struct ss_tensor *name(const struct ss_tensor *tensor, int dim)             \
    {                                                                           \
        return reduce_new(__func__, fold, options, tensor, dim);                \
    }                                                                           \
    struct ss_tensor *name##_keepdim(const struct ss_tensor *tensor, int dim)   \
    {                                                                           \
        return reduce_new(__func__, fold, (options) | KEEPS_DIMS, tensor, dim); \
    }
DEFINE_REDUCTION(ss_sum, SS_SUM, 0)
DEFINE_REDUCTION(ss_mean, SS_SUM, AVERAGES)
DEFINE_REDUCTION(ss_min, SS_MIN, 0)
DEFINE_REDUCTION(ss_max, SS_MAX, 0)

bool ss_sum_into(struct ss_tensor *out, const struct ss_tensor *tensor, int dim)
{
    struct reduction reduction;
    if (!reduction_init(__func__, SS_SUM, tensor, dim, &reduction) || !check_output(__func__, &reduction, out))
        return false;
    SS_TRACE(__func__, 0, {"out", STRIDESCOPE_WRITE, ss_describe(out)},
             {"tensor", STRIDESCOPE_READ, ss_describe(tensor)});
    run(&reduction, SS_SUM, out);
    return true;
}

bool ss_minmax_into(struct ss_tensor *min, struct ss_tensor *max, const struct ss_tensor *tensor, int dim)
{
    struct reduction reduction;
    if (!reduction_init(__func__, SS_MIN, tensor, dim, &reduction) || !check_output(__func__, &reduction, min) ||
        !check_output(__func__, &reduction, max))
        return false;
    SS_TRACE(__func__, 0, {"min", STRIDESCOPE_WRITE, ss_describe(min)}, {"max", STRIDESCOPE_WRITE, ss_describe(max)},
             {"tensor", STRIDESCOPE_READ, ss_describe(tensor)});
    run(&reduction, SS_MIN, min);
    run(&reduction, SS_MAX, max);
    return true;
}
