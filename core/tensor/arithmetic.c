/* Elementwise arithmetic with broadcasting. Signed integers wrap because the library is built with -fwrapv. */
#include "core/tensor/convert.h"
#include "core/tensor/kernel.h"
#include "core/tensor/trace.h"

#include <stridescope/operations.h>

/* The hardware traps on x / 0 and on INT_MIN / -1. */
#define DIVIDE_INT(a, b) ((b) == 0 ? 0 : (b) == -1 ? -(a) : (a) / (b))
#define DIVIDE_UINT(a, b) ((b) == 0 ? 0 : (a) / (b))
#define DIVIDE_FLOAT(a, b) ((a) / (b))

#define DEFINE_OPERATION(name, item_t, expression)        \
    static inline item_t name##_items(item_t a, item_t b) \
    {                                                     \
        return (item_t)(expression);                      \
    }                                                     \
    SS_DEFINE_KERNEL(name, item_t, name##_items)

#define DEFINE_OPERATIONS(constant, name, kind, item_t, ...)  \
    DEFINE_OPERATION(add_##name, item_t, (a + b))             \
    DEFINE_OPERATION(sub_##name, item_t, (a - b))             \
    DEFINE_OPERATION(mul_##name, item_t, (a * b))             \
    DEFINE_OPERATION(div_##name, item_t, DIVIDE_##kind(a, b)) \
    DEFINE_OPERATION(minimum_##name, item_t, SS_LESSER(a, b)) \
    DEFINE_OPERATION(maximum_##name, item_t, SS_GREATER(a, b))
SS_EACH_NATIVE_DTYPE(DEFINE_OPERATIONS)

enum operation { ADD, SUB, MUL, DIV, MINIMUM, MAXIMUM, OPERATION_COUNT };

#define KERNELS(constant, name, ...) \
    [constant] = {add_##name, sub_##name, mul_##name, div_##name, minimum_##name, maximum_##name},
static ss_kernel *const kernels[SS_DTYPE_COUNT][OPERATION_COUNT] = {SS_EACH_NATIVE_DTYPE(KERNELS)};

static void compute(enum operation operation, const struct ss_tensor *out, const struct ss_tensor *a,
                    const struct ss_tensor *b)
{
    ss_kernel *native = kernels[out->dtype][operation];
    if (native)
        ss_loop(native, NULL, out, a, b);
    else
        ss_loop_as_float32(kernels[SS_FLOAT32][operation], out, a, b);
}

static struct ss_tensor *compute_new(const char *op, enum operation operation, const struct ss_tensor *a,
                                     const struct ss_tensor *b)
{
    int64_t sizes[SS_MAX_RANK];
    struct ss_dims shape;
    if (!ss_check_pair(op, a, b) || !ss_broadcast(op, ss_sizes(a), ss_sizes(b), sizes, &shape))
        return NULL;
    struct ss_tensor *result = ss_allocate(op, a->dtype, shape);
    if (!result)
        return NULL;
    ss_follow_memory_order(result, a);
    ss_trace_binary(op, result, STRIDESCOPE_RESULT, a, b, SS_READ_IN_STEP);
    compute(operation, result, a, b);
    return result;
}

static bool check_input(const char *op, const struct ss_tensor *out, const struct ss_tensor *input)
{
    return ss_check_pair(op, out, input) && ss_check_broadcasts(op, ss_sizes(input), ss_sizes(out));
}

static bool compute_into(const char *op, enum operation operation, struct ss_tensor *out, const struct ss_tensor *a,
                         const struct ss_tensor *b)
{
    if (!check_input(op, out, a) || !check_input(op, out, b) || !ss_check_writable(op, out))
        return false;
    ss_trace_binary(op, out, STRIDESCOPE_WRITE, a, b, SS_READ_IN_STEP);
    compute(operation, out, a, b);
    return true;
}

static bool compute_inplace(const char *op, enum operation operation, struct ss_tensor *a, const struct ss_tensor *b)
{
    if (!check_input(op, a, b) || !ss_check_writable(op, a))
        return false;
    SS_TRACE(op, 0, {"a", STRIDESCOPE_READ | STRIDESCOPE_WRITE, ss_describe(a)},
             {"b", SS_READ_IN_STEP, ss_describe(b)});
    compute(operation, a, a, b);
    return true;
}

#define DEFINE_FORMS(name, operation)                                                             \
    struct ss_tensor *name(const struct ss_tensor *a, const struct ss_tensor *b)                  \
    {                                                                                             \
        return compute_new(__func__, operation, a, b);                                            \
    }                                                                                             \
    bool name##_into(struct ss_tensor *out, const struct ss_tensor *a, const struct ss_tensor *b) \
    {                                                                                             \
        return compute_into(__func__, operation, out, a, b);                                      \
    }                                                                                             \
    bool name##_inplace(struct ss_tensor *a, const struct ss_tensor *b)                           \
    {                                                                                             \
        return compute_inplace(__func__, operation, a, b);                                        \
    }
DEFINE_FORMS(ss_add, ADD)
DEFINE_FORMS(ss_sub, SUB)
DEFINE_FORMS(ss_mul, MUL)
DEFINE_FORMS(ss_div, DIV)
DEFINE_FORMS(ss_minimum, MINIMUM)
DEFINE_FORMS(ss_maximum, MAXIMUM)
