/* Elementwise arithmetic with broadcasting. Signed integers wrap because the library is built with -fwrapv. */
#include "core/tensor/convert.h"
#include "core/tensor/elementwise.h"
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
        ss_loop_as(SS_FLOAT32, kernels[SS_FLOAT32][operation], NULL, out, a, b);
}

static struct ss_tensor *compute_new(const char *op, enum operation operation, const struct ss_tensor *a,
                                     const struct ss_tensor *b)
{
    struct ss_tensor *result = ss_elementwise_result(op, ss_dtype_of(a), a, b);
    if (result)
        compute(operation, result, a, b);
    return result;
}

static bool compute_into(const char *op, enum operation operation, struct ss_tensor *out, const struct ss_tensor *a,
                         const struct ss_tensor *b)
{
    if (!ss_check_input(op, out, a) || !ss_check_input(op, out, b) || !ss_check_writable(op, out))
        return false;
    ss_trace_binary(op, out, STRIDESCOPE_WRITE, a, b, SS_READ_IN_STEP);
    compute(operation, out, a, b);
    return true;
}

static bool compute_inplace(const char *op, enum operation operation, struct ss_tensor *a, const struct ss_tensor *b)
{
    if (!ss_check_input(op, a, b) || !ss_check_writable(op, a))
        return false;
    SS_TRACE(op, 0, {"a", STRIDESCOPE_READ | STRIDESCOPE_WRITE, ss_describe(a)},
             {"b", SS_READ_IN_STEP, ss_describe(b)});
    compute(operation, a, a, b);
    return true;
}

/* Dropping the fraction would turn a product with 0.5 into zeros. */
static bool check_scalar(const char *op, enum ss_dtype dtype, ss_number value)
{
    return ss_check_value(op, dtype, value) &&
           (!ss_is_integer(ss_dtypes[dtype].kind) || value == truncl(value) ||
            SS_FAIL(op, SS_ERROR_DTYPE, "%Lg is not a value of %s; convert the tensor with ss_convert()", value,
                    ss_dtype_name(dtype)));
}

static void compute_scalar(enum operation operation, const struct ss_tensor *out, const struct ss_tensor *a,
                           ss_number b)
{
    uint64_t item;
    ss_dtypes[a->dtype].store(&item, b);
    compute(operation, out, a, &(struct ss_tensor){.data = (char *)&item, .dtype = a->dtype});
}

static struct ss_tensor *scalar_new(const char *op, enum operation operation, const struct ss_tensor *a, ss_number b)
{
    struct ss_tensor *result = ss_given(op, a) && check_scalar(op, a->dtype, b) ? ss_unary_result(op, a) : NULL;
    if (result)
        compute_scalar(operation, result, a, b);
    return result;
}

static bool scalar_into(const char *op, enum operation operation, struct ss_tensor *out, const struct ss_tensor *a,
                        ss_number b)
{
    if (!ss_given(op, a) || !check_scalar(op, a->dtype, b) || !ss_unary_output(op, out, a))
        return false;
    compute_scalar(operation, out, a, b);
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
    }                                                                                             \
    struct ss_tensor *name##_scalar(const struct ss_tensor *a, ss_number b)                       \
    {                                                                                             \
        return scalar_new(__func__, operation, a, b);                                             \
    }                                                                                             \
    bool name##_scalar_into(struct ss_tensor *out, const struct ss_tensor *a, ss_number b)        \
    {                                                                                             \
        return scalar_into(__func__, operation, out, a, b);                                       \
    }                                                                                             \
    bool name##_scalar_inplace(struct ss_tensor *a, ss_number b)                                  \
    {                                                                                             \
        return scalar_into(__func__, operation, a, a, b);                                         \
    }
DEFINE_FORMS(ss_add, ADD)
DEFINE_FORMS(ss_sub, SUB)
DEFINE_FORMS(ss_mul, MUL)
DEFINE_FORMS(ss_div, DIV)
DEFINE_FORMS(ss_minimum, MINIMUM)
DEFINE_FORMS(ss_maximum, MAXIMUM)
