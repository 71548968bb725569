/* Values at the edges of each dtype. */
#include "support.h"

#include <math.h>

static ss_number converted(ss_number value, enum ss_dtype from, enum ss_dtype to)
{
    SS_AUTO struct ss_tensor *source = ss_scalar(from, value), *result = ss_convert(source, to);
    return ss_get_exact(result, SS_NO_DIMS);
}

Test(numbers, integers_are_exact_and_conversions_clamp)
{
    cr_assert(converted(UINT64_MAX, SS_UINT64, SS_UINT64) == UINT64_MAX);
    cr_assert(converted(INT64_MIN + 1, SS_INT64, SS_INT64) == INT64_MIN + 1);
    cr_assert(converted(UINT64_MAX, SS_UINT64, SS_INT64) == INT64_MAX);
    cr_assert(converted(-1e300, SS_FLOAT64, SS_INT8) == -128);
    cr_assert(converted(-2.9, SS_FLOAT64, SS_INT8) == -2);
    cr_assert(converted(-2.9, SS_FLOAT64, SS_UINT8) == 0);
    cr_assert(converted(NAN, SS_FLOAT32, SS_INT32) == 0);
    cr_assert(converted(1e300, SS_FLOAT64, SS_FLOAT16) == INFINITY);
}

Test(numbers, integer_division_never_traps)
{
    SS_AUTO struct ss_tensor *a = ss_from_array(SS_INT64, SS_DIMS(3), (int64_t[]){INT64_MIN, 7, -7});
    SS_AUTO struct ss_tensor *b = ss_from_array(SS_INT64, SS_DIMS(3), (int64_t[]){-1, 0, 2});
    SS_AUTO struct ss_tensor *expected = ss_from_array(SS_INT64, SS_DIMS(3), (int64_t[]){INT64_MIN, 0, -3});
    cr_assert(ss_div_inplace(a, b));
    assert_equal(a, expected);
}

Test(numbers, nan_wins_comparisons_from_either_side)
{
    SS_AUTO struct ss_tensor *a = ss_from_array(SS_FLOAT32, SS_DIMS(2), (float[]){NAN, 1}), *b = ss_flip(a, 0);
    SS_AUTO struct ss_tensor *low = ss_minimum(a, b), *high = ss_maximum(a, b), *min = ss_min(a, 0),
                             *max = ss_max(b, 0);
    FOR_EACH(index, a)
        cr_assert(isnan(element(low, index)) && isnan(element(high, index)));
    cr_assert(min && max && isnan(ss_get(min, SS_NO_DIMS)) && isnan(ss_get(max, SS_NO_DIMS)));
}

/* Decodes by the definition, then checks that every midpoint between neighbours goes to the even one. */
static void check_format(enum ss_dtype dtype, int fraction_bits, int bias)
{
    uint16_t item = 0;
    SS_AUTO struct ss_tensor *tensor = ss_borrow(dtype, SS_NO_DIMS, &item);
    int infinity = (2 * bias + 1) << fraction_bits;
    for (int bits = 0; bits < infinity; bits++) {
        int exponent = bits >> fraction_bits, fraction = bits % (1 << fraction_bits);
        double unit = ldexp(1, MAX(exponent, 1) - bias - fraction_bits);
        double value = (fraction + (exponent ? 1 << fraction_bits : 0)) * unit;
        CHECK(ss_set(tensor, SS_NO_DIMS, -value) && item == (bits | 0x8000) && ss_get(tensor, SS_NO_DIMS) == -value);
        CHECK(ss_set(tensor, SS_NO_DIMS, value + 0.49 * unit) && item == bits);
        CHECK(ss_set(tensor, SS_NO_DIMS, value + 0.5 * unit) && item == bits + bits % 2);
        CHECK(ss_set(tensor, SS_NO_DIMS, value + 0.51 * unit) && item == bits + 1);
    }
    cr_assert(ss_get(tensor, SS_NO_DIMS) == INFINITY);
    cr_assert(ss_set(tensor, SS_NO_DIMS, NAN) && isnan(ss_get(tensor, SS_NO_DIMS)));
}

Test(numbers, every_16_bit_float_rounds_to_nearest_even)
{
    check_format(SS_FLOAT16, 10, 15);
    check_format(SS_BFLOAT16, 7, 127);
}

static void assert_prints(bool (*print)(FILE *, const struct ss_tensor *), struct ss_tensor *tensor,
                          const char *expected)
{
    char text[256] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    cr_assert(print(stream, tensor));
    fclose(stream);
    cr_assert_str_eq(text, expected);
    ss_free(tensor);
}

Test(numbers, printing)
{
    SS_AUTO struct ss_tensor *base = ss_arange(SS_INT16, 12);
    assert_prints(ss_print, ss_as_strided(base, SS_DIMS(2, 2, 1), SS_DIMS(2, 1, 1), 8),
                  "[[[ 8],\n  [ 9]],\n\n [[10],\n  [11]]]  int16 [2, 2, 1], strides [2, 1, 1], offset 8\n");
    assert_prints(ss_print_storage, ss_select(base, 0, 3),
                  "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]  storage of 24 bytes as int16\n");
    assert_prints(ss_print, ss_scalar(SS_UINT64, UINT64_MAX),
                  "18446744073709551615  uint64 [], strides [], offset 0\n");
    assert_prints(ss_print, ss_zeros(SS_FLOAT32, SS_DIMS(3, 0)), "[]  float32 [3, 0], strides [1, 1], offset 0\n");
    assert_prints(ss_print, ss_arange(SS_FLOAT64, 2000),
                  "[0, 1, 2, ..., 1997, 1998, 1999]  float64 [2000], strides [1], offset 0\n");
}
