/* Functions of each element. Most of their time goes into libm, so few kernels are worth vectorizing. */
#include "core/tensor/convert.h"
#include "core/tensor/elementwise.h"
#include "core/tensor/kernel.h"

#include <stridescope/unary.h>
#include <tgmath.h>

/* The kernels of one function. 16-bit floats use that of float32, and other dtypes that lack one are refused. */
struct function {
    ss_kernel *kernels[SS_DTYPE_COUNT];
};

#define DEFINE_KERNEL(name, item_t, expression)                                            \
    static inline item_t name##_item(item_t x)                                             \
    {                                                                                      \
        return (item_t)(expression);                                                       \
    }                                                                                      \
    SS_DEFINE_PLAIN_KERNEL(name##_strided, item_t, item_t, item_t, *out = name##_item(*a)) \
    static void name(const struct ss_block *block)                                         \
    {                                                                                      \
        if (SS_STEP(block, SS_OUT, item_t) != 1 || SS_STEP(block, SS_A, item_t) != 1) {    \
            name##_strided(block);                                                         \
            return;                                                                        \
        }                                                                                  \
        for (int64_t row = 0; row < block->rows.size; row++) {                             \
            __typeof__(item_t) *out = (void *)ss_block_item(block, SS_OUT, row, 0),        \
                               *a = (void *)ss_block_item(block, SS_A, row, 0);            \
            for (int64_t at = 0, size = block->columns.size; at < size; at++)              \
                out[at] = name##_item(a[at]);                                              \
        }                                                                                  \
    }

#define ABS_INT(x) ((x) < 0 ? -(x) : (x))
#define ABS_UINT(x) (x)
#define ABS_FLOAT(x) fabs(x)
#define DEFINE_SIGNS(constant, name, kind, item_t, ...) \
    DEFINE_KERNEL(neg_##name, item_t, -x)               \
    DEFINE_KERNEL(abs_##name, item_t, ABS_##kind(x))
SS_EACH_NATIVE_DTYPE(DEFINE_SIGNS)

#define NEG(constant, name, ...) [constant] = neg_##name,
#define ABS(constant, name, ...) [constant] = abs_##name,
static const struct function neg_function = {{SS_EACH_NATIVE_DTYPE(NEG)}}, abs_function = {{SS_EACH_NATIVE_DTYPE(ABS)}};

#define DEFINE_FLOAT_FUNCTION(name, expression)       \
    DEFINE_KERNEL(name##_float32, float, expression)  \
    DEFINE_KERNEL(name##_float64, double, expression) \
    static const struct function name##_function = {{[SS_FLOAT32] = name##_float32, [SS_FLOAT64] = name##_float64}};
DEFINE_FLOAT_FUNCTION(sqrt, sqrt(x))
DEFINE_FLOAT_FUNCTION(exp, exp(x))
DEFINE_FLOAT_FUNCTION(log, log(x))
DEFINE_FLOAT_FUNCTION(sin, sin(x))
DEFINE_FLOAT_FUNCTION(cos, cos(x))
DEFINE_FLOAT_FUNCTION(tanh, tanh(x))
DEFINE_FLOAT_FUNCTION(sigmoid, 1 / (1 + exp(-x)))

static bool check_dtype(const char *op, const struct function *function, const struct ss_tensor *tensor)
{
    return ss_given(op, tensor) && (function->kernels[tensor->dtype] || ss_check_floats(op, tensor));
}

static void compute(const struct function *function, const struct ss_tensor *out, const struct ss_tensor *tensor)
{
    ss_kernel *native = function->kernels[tensor->dtype];
    if (native)
        ss_loop(native, NULL, out, tensor, tensor);
    else
        ss_loop_as(SS_FLOAT32, function->kernels[SS_FLOAT32], NULL, out, tensor, tensor);
}

static struct ss_tensor *compute_new(const char *op, const struct function *function, const struct ss_tensor *tensor)
{
    struct ss_tensor *result = check_dtype(op, function, tensor) ? ss_unary_result(op, tensor) : NULL;
    if (result)
        compute(function, result, tensor);
    return result;
}

static bool compute_into(const char *op, const struct function *function, struct ss_tensor *out,
                         const struct ss_tensor *tensor)
{
    if (!check_dtype(op, function, tensor) || !ss_unary_output(op, out, tensor))
        return false;
    compute(function, out, tensor);
    return true;
}

#define DEFINE_FORMS(name)                                                       \
    struct ss_tensor *ss_##name(const struct ss_tensor *tensor)                  \
    {                                                                            \
        return compute_new(__func__, &name##_function, tensor);                  \
    }                                                                            \
    bool ss_##name##_into(struct ss_tensor *out, const struct ss_tensor *tensor) \
    {                                                                            \
        return compute_into(__func__, &name##_function, out, tensor);            \
    }                                                                            \
    bool ss_##name##_inplace(struct ss_tensor *tensor)                           \
    {                                                                            \
        return compute_into(__func__, &name##_function, tensor, tensor);         \
    }
DEFINE_FORMS(neg)
DEFINE_FORMS(abs)
DEFINE_FORMS(sqrt)
DEFINE_FORMS(exp)
DEFINE_FORMS(log)
DEFINE_FORMS(sin)
DEFINE_FORMS(cos)
DEFINE_FORMS(tanh)
DEFINE_FORMS(sigmoid)

struct mapping {
    ss_map_function *function;
    void *context;
};

static double call_mapping(const struct mapping *mapping, double value)
{
    return mapping->function(value, mapping->context);
}

SS_DEFINE_PLAIN_KERNEL(map_doubles, double, double, double, *out = call_mapping(block.context, *a))

static bool check_mapping(const char *op, ss_map_function *function)
{
    return function || SS_FAIL(op, SS_ERROR_ARGUMENT, "the function is NULL");
}

struct ss_tensor *ss_map(const struct ss_tensor *tensor, ss_map_function *function, void *context)
{
    struct ss_tensor *result = check_mapping(__func__, function) ? ss_unary_result(__func__, tensor) : NULL;
    if (result)
        ss_loop_as(SS_FLOAT64, map_doubles, &(struct mapping){function, context}, result, tensor, tensor);
    return result;
}

static bool map_into(const char *op, struct ss_tensor *out, const struct ss_tensor *tensor, struct mapping mapping)
{
    if (!check_mapping(op, mapping.function) || !ss_unary_output(op, out, tensor))
        return false;
    ss_loop_as(SS_FLOAT64, map_doubles, &mapping, out, tensor, tensor);
    return true;
}

bool ss_map_into(struct ss_tensor *out, const struct ss_tensor *tensor, ss_map_function *function, void *context)
{
    return map_into(__func__, out, tensor, (struct mapping){function, context});
}

bool ss_map_inplace(struct ss_tensor *tensor, ss_map_function *function, void *context)
{
    return map_into(__func__, tensor, tensor, (struct mapping){function, context});
}
