#include "core/tensor/elementwise.h"

#include "core/tensor/trace.h"

struct ss_tensor *ss_elementwise_result(const char *op, enum ss_dtype dtype, const struct ss_tensor *a,
                                        const struct ss_tensor *b)
{
    int64_t sizes[SS_MAX_RANK];
    struct ss_dims shape;
    if (!ss_check_pair(op, a, b) || !ss_broadcast(op, ss_sizes(a), ss_sizes(b), sizes, &shape))
        return NULL;
    struct ss_tensor *result = ss_allocate(op, dtype, shape);
    if (!result)
        return NULL;
    ss_follow_memory_order(result, a);
    ss_trace_binary(op, result, STRIDESCOPE_RESULT, a, b, SS_READ_IN_STEP);
    return result;
}

struct ss_tensor *ss_unary_result(const char *op, const struct ss_tensor *tensor)
{
    struct ss_tensor *result = ss_check_readable(op, tensor) ? ss_allocate(op, tensor->dtype, ss_sizes(tensor)) : NULL;
    if (result)
        ss_follow_memory_order(result, tensor);
    return ss_made(op, 0, tensor, STRIDESCOPE_READ, result);
}

bool ss_unary_output(const char *op, const struct ss_tensor *out, const struct ss_tensor *tensor)
{
    if (!ss_check_input(op, out, tensor) || !ss_check_writable(op, out))
        return false;
    if (out == tensor)
        SS_TRACE(op, 0, {"tensor", STRIDESCOPE_READ | STRIDESCOPE_WRITE, ss_describe(tensor)});
    else
        SS_TRACE(op, 0, {"tensor", SS_READ_IN_STEP, ss_describe(tensor)}, {"out", STRIDESCOPE_WRITE, ss_describe(out)});
    return true;
}
