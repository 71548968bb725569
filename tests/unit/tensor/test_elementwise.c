/* Functions of one element, numbers as operands, comparisons, means and kept dimensions. */
#include "support.h"

#include <math.h>

enum { TRIALS = 400 };

static double negate(double x)
{
    return -x;
}
static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

#define FORMS(name) ss_##name, ss_##name##_into, ss_##name##_inplace
static const struct {
    struct ss_tensor *(*fresh)(const struct ss_tensor *);
    bool (*into)(struct ss_tensor *, const struct ss_tensor *);
    bool (*inplace)(struct ss_tensor *);
    double (*expected)(double);
} functions[] = {
    {FORMS(neg), negate}, {FORMS(abs), fabs}, {FORMS(sqrt), sqrt}, {FORMS(exp), exp},         {FORMS(log), log},
    {FORMS(sin), sin},    {FORMS(cos), cos},  {FORMS(tanh), tanh}, {FORMS(sigmoid), sigmoid},
};

static bool is_rounded(enum ss_dtype dtype, double actual, double exact)
{
    SS_AUTO struct ss_tensor *rounded = ss_scalar(dtype, exact);
    double expected = ss_get(rounded, SS_NO_DIMS);
    double unit = dtype == SS_FLOAT64 ? 1e-15 : dtype == SS_FLOAT32 ? 3e-7 : dtype == SS_FLOAT16 ? 1e-3 : 8e-3;
    return actual == expected || (isnan(actual) && isnan(expected)) || fabs(actual - expected) <= unit * fabs(expected);
}

Test(elementwise, functions_of_floats_match_libm)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        enum ss_dtype dtype = SS_FLOAT16 + trial % 4;
        int which = pick(0, G_N_ELEMENTS(functions) - 1);
        SS_AUTO struct ss_tensor *out = random_tensor(dtype, random_shape(3));
        SS_AUTO struct ss_tensor *input = random_tensor(dtype, broadcastable(shape_of(out)));
        CHECK(ss_sub_scalar_inplace(input, 30) && ss_div_scalar_inplace(input, 8));
        SS_AUTO struct ss_tensor *result = functions[which].fresh(input);
        CHECK(functions[which].into(out, input));
        FOR_EACH(index, out)
            CHECK(is_rounded(dtype, element(out, index), functions[which].expected(element(input, index))) &&
                  is_rounded(dtype, element(result, index), element(out, index)));
        CHECK(functions[which].inplace(input));
        FOR_EACH(index, input)
            CHECK(is_rounded(dtype, element(input, index), element(result, index)));
    }
}

Test(elementwise, integers_have_signs_and_no_other_function)
{
    SS_AUTO struct ss_tensor *values = ss_from_array(SS_INT8, SS_DIMS(3), (int8_t[]){-128, -3, 5});
    SS_AUTO struct ss_tensor *negated = ss_neg(values), *absolute = ss_abs(values);
    cr_assert_arr_eq(ss_data(negated), ((int8_t[]){-128, 3, -5}), 3);
    cr_assert_arr_eq(ss_data(absolute), ((int8_t[]){-128, 3, 5}), 3);
    assert_fails(ss_exp(values), SS_ERROR_DTYPE, "ss_exp: it needs floats, not int8");
    assert_fails(ss_mean(values, 0), SS_ERROR_DTYPE, "ss_mean: it needs floats");
}

static double scale_and_count(double value, void *calls)
{
    ++*(int64_t *)calls;
    return floor(value / 2);
}

static double overshoot(double value, void *unused)
{
    (void)unused;
    return value ? 1000 * value : NAN;
}

Test(elementwise, map_calls_the_function_once_for_each_element)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        SS_AUTO struct ss_tensor *input = random_tensor(trial % SS_DTYPE_COUNT, random_shape(3));
        SS_AUTO struct ss_tensor *out = random_tensor(ss_dtype_of(input), shape_of(input));
        int64_t calls = 0;
        SS_AUTO struct ss_tensor *result = ss_map(input, scale_and_count, &calls);
        FOR_EACH(index, input)
            CHECK(element(result, index) == floorl(element(input, index) / 2));
        CHECK(ss_map_into(out, input, scale_and_count, &calls) && ss_map_inplace(input, scale_and_count, &calls));
        assert_equal(out, result);
        assert_equal(input, result);
        CHECK(calls == 3 * ss_count(input));
    }
    SS_AUTO struct ss_tensor *small = ss_from_array(SS_INT8, SS_DIMS(3), (int8_t[]){-1, 0, 1});
    CHECK(ss_map_inplace(small, overshoot, NULL));
    cr_assert_arr_eq(ss_data(small), ((int8_t[]){-128, 0, 127}), 3);
    assert_fails(ss_map(small, NULL, NULL), SS_ERROR_ARGUMENT, "the function is NULL");
}

Test(elementwise, a_number_acts_as_a_tensor_of_one_element)
{
    static const struct {
        struct ss_tensor *(*of_tensors)(const struct ss_tensor *, const struct ss_tensor *);
        struct ss_tensor *(*fresh)(const struct ss_tensor *, ss_number);
        bool (*into)(struct ss_tensor *, const struct ss_tensor *, ss_number);
        bool (*inplace)(struct ss_tensor *, ss_number);
    } operations[] = {
        {ss_add, FORMS(add_scalar)}, {ss_sub, FORMS(sub_scalar)},         {ss_mul, FORMS(mul_scalar)},
        {ss_div, FORMS(div_scalar)}, {ss_minimum, FORMS(minimum_scalar)}, {ss_maximum, FORMS(maximum_scalar)},
    };
    for (int trial = 0; trial < TRIALS; trial++) {
        enum ss_dtype dtype = trial % SS_DTYPE_COUNT;
        int which = pick(0, G_N_ELEMENTS(operations) - 1), number = pick(1, 100);
        SS_AUTO struct ss_tensor *a = random_tensor(dtype, random_shape(3)), *b = ss_scalar(dtype, number);
        SS_AUTO struct ss_tensor *expected = operations[which].of_tensors(a, b),
                                 *out = random_tensor(dtype, shape_of(a));
        SS_AUTO struct ss_tensor *result = operations[which].fresh(a, number);
        CHECK(operations[which].into(out, a, number) && operations[which].inplace(a, number));
        assert_equal(result, expected);
        assert_equal(out, expected);
        assert_equal(a, expected);
    }
    SS_AUTO struct ss_tensor *bytes = ss_arange(SS_UINT8, 3);
    assert_fails(ss_mul_scalar(bytes, 0.5), SS_ERROR_DTYPE, "0.5 is not a value of uint8");
    assert_fails(ss_add_scalar_inplace(bytes, 256), SS_ERROR_DTYPE, "outside the range");
}

Test(elementwise, comparisons_and_choices_match_a_naive_loop)
{
    struct ss_tensor *(*const comparisons[])(const struct ss_tensor *, const struct ss_tensor *) = {
        ss_equal, ss_not_equal, ss_less, ss_less_equal, ss_greater, ss_greater_equal};
    for (int trial = 0; trial < TRIALS; trial++) {
        enum ss_dtype dtype = trial % SS_DTYPE_COUNT;
        int which = pick(0, G_N_ELEMENTS(comparisons) - 1);
        struct shape shape = random_shape(3);
        SS_AUTO struct ss_tensor *a = random_tensor(dtype, broadcastable(shape)),
                                 *b = random_tensor(dtype, broadcastable(shape));
        SS_AUTO struct ss_tensor *mask = comparisons[which](a, b), *chosen = ss_where(mask, a, b);
        CHECK(chosen && ss_dtype_of(mask) == SS_UINT8);
        bool is_close = true;
        FOR_EACH(index, mask) {
            ss_number x = element(a, index), y = element(b, index);
            bool expected = (bool[]){x == y, x != y, (x < y), x <= y, (x > y), x >= y}[which];
            CHECK(element(mask, index) == expected && element(chosen, index) == (expected ? x : y));
            is_close &= fabsl(x - y) <= 40 + 0.5 * y;
        }
        CHECK(ss_allclose(a, b, 0.5, 40) == is_close);
    }
}

Test(elementwise, comparisons_at_the_edges)
{
    SS_AUTO struct ss_tensor *highest = ss_scalar(SS_UINT64, UINT64_MAX), *next = ss_scalar(SS_UINT64, UINT64_MAX - 1);
    SS_AUTO struct ss_tensor *nan = ss_scalar(SS_FLOAT16, NAN), *infinity = ss_scalar(SS_FLOAT16, INFINITY);
    SS_AUTO struct ss_tensor *one = ss_scalar(SS_FLOAT16, 1);
    SS_AUTO struct ss_tensor *less = ss_less(next, highest), *differs = ss_not_equal(nan, nan),
                             *at_least = ss_greater_equal(nan, one);
    cr_assert(ss_get(less, SS_NO_DIMS) == 1 && ss_get(differs, SS_NO_DIMS) == 1 && ss_get(at_least, SS_NO_DIMS) == 0);
    cr_assert(ss_allclose(infinity, infinity, 0, 0) && !ss_allclose(one, infinity, 1, 1) &&
              !ss_allclose(nan, nan, 1, 1));
    assert_fails(ss_allclose(one, next, 0, 0), SS_ERROR_DTYPE, "differ");
    assert_fails(ss_where(one, one, one), SS_ERROR_DTYPE, "the mask is float16");
}

Test(elementwise, kept_dimensions_and_means)
{
    struct ss_tensor *(*const reductions[][2])(const struct ss_tensor *, int) = {
        {ss_sum, ss_sum_keepdim}, {ss_min, ss_min_keepdim}, {ss_max, ss_max_keepdim}, {ss_mean, ss_mean_keepdim}};
    for (int trial = 0; trial < TRIALS; trial++) {
        SS_AUTO struct ss_tensor *tensor = random_tensor(SS_FLOAT16 + trial % 4, random_shape(4));
        int dim = ss_rank(tensor) && pick(0, 3) ? pick(0, ss_rank(tensor) - 1) : SS_ALL_DIMS, which = pick(0, 3);
        if (!ss_count(tensor))
            continue;
        SS_AUTO struct ss_tensor *plain = reductions[which][0](tensor, dim), *kept = reductions[which][1](tensor, dim);
        SS_AUTO struct ss_tensor *squeezed = ss_squeeze(kept, dim);
        CHECK(ss_rank(kept) == ss_rank(tensor));
        assert_equal(squeezed, plain);

        SS_AUTO struct ss_tensor *exact = ss_convert(tensor, SS_FLOAT64), *sums = ss_sum(exact, dim),
                                 *means = ss_mean(tensor, dim);
        double size = (double)(dim == SS_ALL_DIMS ? ss_count(tensor) : ss_size(tensor, dim));
        FOR_EACH(index, means)
            CHECK(is_rounded(ss_dtype_of(tensor), element(means, index), element(sums, index) / size));
    }
    SS_AUTO struct ss_tensor *large = ss_full(SS_FLOAT16, SS_DIMS(4, 100), 60000), *mean = ss_mean(large, SS_ALL_DIMS);
    SS_AUTO struct ss_tensor *empty = ss_zeros(SS_FLOAT32, SS_DIMS(0)), *undefined = ss_mean(empty, 0);
    cr_assert(ss_get(mean, SS_NO_DIMS) == 60000 && undefined && isnan(ss_get(undefined, SS_NO_DIMS)));
}
