/* Comparisons, and choosing by their result. They compute in the widest dtype of a kind, which holds each value. */
#include "core/tensor/convert.h"
#include "core/tensor/copy.h"
#include "core/tensor/elementwise.h"
#include "core/tensor/trace.h"

#include <stridescope/compare.h>

/* A comparison is the set of these for which it is true. */
enum outcome { LESS = 1 << 0, EQUAL = 1 << 1, GREATER = 1 << 2, UNORDERED = 1 << 3 };

#define OUTCOME(a, b) ((a) < (b) ? LESS : (a) == (b) ? EQUAL : (a) > (b) ? GREATER : UNORDERED)
#define DEFINE_KERNEL(name, item_t) \
    SS_DEFINE_PLAIN_KERNEL(name, item_t, item_t, item_t, *out = !!(OUTCOME(*a, *b) & *(const unsigned *)block.context))
DEFINE_KERNEL(compare_integers, int64_t)
DEFINE_KERNEL(compare_naturals, uint64_t)
DEFINE_KERNEL(compare_reals, double)

static struct ss_tensor *compare(const char *op, unsigned outcomes, const struct ss_tensor *a,
                                 const struct ss_tensor *b)
{
    struct ss_tensor *mask = ss_elementwise_result(op, SS_UINT8, a, b);
    if (!mask)
        return NULL;
    enum stridescope_kind kind = ss_dtypes[a->dtype].kind;
    if (kind == STRIDESCOPE_INT)
        ss_loop_as(SS_INT64, compare_integers, &outcomes, mask, a, b);
    else if (kind == STRIDESCOPE_UINT)
        ss_loop_as(SS_UINT64, compare_naturals, &outcomes, mask, a, b);
    else
        ss_loop_as(SS_FLOAT64, compare_reals, &outcomes, mask, a, b);
    return mask;
}

#define DEFINE_COMPARISON(name, outcomes)                                        \
    struct ss_tensor *name(const struct ss_tensor *a, const struct ss_tensor *b) \
    {                                                                            \
        return compare(__func__, outcomes, a, b);                                \
    }
DEFINE_COMPARISON(ss_equal, EQUAL)
DEFINE_COMPARISON(ss_not_equal, LESS | GREATER | UNORDERED)
DEFINE_COMPARISON(ss_less, LESS)
DEFINE_COMPARISON(ss_less_equal, LESS | EQUAL)
DEFINE_COMPARISON(ss_greater, GREATER)
DEFINE_COMPARISON(ss_greater_equal, GREATER | EQUAL)

SS_DEFINE_PLAIN_KERNEL(choose_1, uint8_t, uint8_t, uint8_t, *out = *a ? *b : *out)
SS_DEFINE_PLAIN_KERNEL(choose_2, uint16_t, uint8_t, uint16_t, *out = *a ? *b : *out)
SS_DEFINE_PLAIN_KERNEL(choose_4, uint32_t, uint8_t, uint32_t, *out = *a ? *b : *out)
SS_DEFINE_PLAIN_KERNEL(choose_8, uint64_t, uint8_t, uint64_t, *out = *a ? *b : *out)
static ss_kernel *const choosers[] = {[1] = choose_1, [2] = choose_2, [4] = choose_4, [8] = choose_8};

struct ss_tensor *ss_where(const struct ss_tensor *mask, const struct ss_tensor *a, const struct ss_tensor *b)
{
    int64_t pair_sizes[SS_MAX_RANK], sizes[SS_MAX_RANK];
    struct ss_dims pair_shape, shape;
    if (!ss_check_readable(__func__, mask) || !ss_check_pair(__func__, a, b) ||
        !ss_broadcast(__func__, ss_sizes(a), ss_sizes(b), pair_sizes, &pair_shape) ||
        !ss_broadcast(__func__, ss_sizes(mask), pair_shape, sizes, &shape))
        return NULL;
    if (mask->dtype != SS_UINT8)
        return SS_FAIL_NULL(__func__, SS_ERROR_DTYPE, "the mask is %s, not uint8", ss_dtype_name(mask->dtype));
    struct ss_tensor *result = ss_allocate(__func__, a->dtype, shape);
    if (!result)
        return NULL;
    SS_TRACE(__func__, 0, {"mask", STRIDESCOPE_READ, ss_describe(mask)}, {"a", STRIDESCOPE_READ, ss_describe(a)},
             {"b", STRIDESCOPE_READ, ss_describe(b)}, {"result", STRIDESCOPE_RESULT, ss_describe(result)});
    ss_copy_elements(result, b);
    ss_loop(choosers[ss_itemsize(a)], NULL, result, mask, a);
    return result;
}

struct closeness {
    double relative, absolute;
    bool *holds;
};

static bool is_close(const struct closeness *closeness, double a, double b)
{
    bool close = a == b || (isfinite(b) && fabs(a - b) <= closeness->absolute + closeness->relative * fabs(b));
    return *closeness->holds &= close;
}

SS_DEFINE_PLAIN_KERNEL(test_closeness, double, double, double, *out = is_close(block.context, *a, *b))

bool ss_allclose(const struct ss_tensor *a, const struct ss_tensor *b, double relative, double absolute)
{
    int64_t sizes[SS_MAX_RANK], strides[SS_MAX_RANK] = {0};
    struct ss_dims shape;
    if (!ss_check_pair(__func__, a, b) || !ss_broadcast(__func__, ss_sizes(a), ss_sizes(b), sizes, &shape) ||
        !ss_check_shape(__func__, SS_UINT8, shape))
        return false;
    SS_TRACE(__func__, 0, {"a", STRIDESCOPE_READ, ss_describe(a)}, {"b", STRIDESCOPE_READ, ss_describe(b)});
    /* The loop takes its shape from the output, whose elements all lie on one byte. */
    char ignored;
    struct ss_tensor out = {NULL, &ignored, SS_UINT8, shape.count, sizes, strides};
    bool holds = true;
    ss_loop_as(SS_FLOAT64, test_closeness, &(struct closeness){relative, absolute, &holds}, &out, a, b);
    return holds;
}
