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

Test(numbers, narrowing_to_16_bits_rounds_once)
{
    /* Each lies just beside a tie, onto which float would round it. */
    const struct {
        enum ss_dtype from, to;
        ss_number value, nearest;
    } cases[] = {
        {SS_FLOAT64, SS_FLOAT16, 65519.999, 65504},
        {SS_FLOAT64, SS_FLOAT16, -1 - 0x1p-11 - 0x1p-40, -1 - 0x1p-10},
        {SS_FLOAT64, SS_FLOAT16, 0x1p-25 + 0x1p-60, 0x1p-24},
        {SS_FLOAT64, SS_BFLOAT16, 1 + 0x3p-8 - 0x1p-40, 1 + 0x1p-7},
        {SS_FLOAT64, SS_BFLOAT16, 0x1p-134 + 0x1p-170, 0x1p-133},
        {SS_INT32, SS_BFLOAT16, -0x1p30 - 0x1p22 - 1, -0x1p30 - 0x1p23},
        {SS_UINT32, SS_BFLOAT16, 0x1p31 + 0x1p23 + 1, 0x1p31 + 0x1p24},
        {SS_INT64, SS_BFLOAT16, -0x1p62L - 0x1p54L - 1, -0x1p62 - 0x1p55},
        {SS_UINT64, SS_BFLOAT16, 0x1p63L + 0x1p55L + 1, 0x1p63 + 0x1p56},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cr_assert(converted(cases[i].value, cases[i].from, cases[i].to) == cases[i].nearest, "conversion %zu", i);
        cr_assert(converted(cases[i].value, cases[i].to, SS_FLOAT64) == cases[i].nearest, "scalar %zu", i);
    }
    SS_AUTO struct ss_tensor *terms = ss_full(SS_FLOAT16, SS_DIMS(3), 0x1p-24);
    CHECK(ss_set(terms, SS_DIMS(0), 2048) && ss_set(terms, SS_DIMS(1), 1));
    SS_AUTO struct ss_tensor *total = ss_sum(terms, SS_ALL_DIMS);
    cr_assert(ss_get(total, SS_NO_DIMS) == 2050);
}

/* What the header promises, for a value that some dtype holds. */
static ss_number promised(ss_number value, enum ss_dtype dtype)
{
    int bits = 8 * (int)ss_dtype_size(dtype);
    ss_number low = dtype <= SS_INT64 ? -ldexpl(1, bits - 1) : 0, high = low + ldexpl(1, bits) - 1;
    if (dtype < SS_FLOAT16)
        return isnan(value) ? 0 : truncl(CLAMP(value, low, high));
    SS_AUTO struct ss_tensor *rounded = ss_scalar(dtype, value);
    return ss_get_exact(rounded, SS_NO_DIMS);
}

/* Each power of two and its neighbours, of both signs, and the infinities and NaN. */
static struct ss_tensor *edges(enum ss_dtype dtype)
{
    const ss_number nudges[] = {-1, -0.5, 0, 0.75, 1, INFINITY, NAN};
    struct ss_tensor *tensor = ss_empty(dtype, SS_DIMS(2, G_N_ELEMENTS(nudges), 66));
    FOR_EACH(index, tensor) {
        ss_number value = (index.sizes[0] ? -1 : 1) * (ldexpl(1, (int)index.sizes[2]) + nudges[index.sizes[1]]);
        CHECK(ss_set(tensor, DIMS(index), promised(value, dtype)));
    }
    return tensor;
}

Test(numbers, every_pair_of_dtypes_converts_its_edges)
{
    for (enum ss_dtype from = 0; from < SS_DTYPE_COUNT; from++) {
        SS_AUTO struct ss_tensor *dense = edges(from), *flipped = ss_flip(dense, -1);
        for (int trial = 0; trial < 2 * SS_DTYPE_COUNT; trial++) {
            const struct ss_tensor *source = trial % 2 ? dense : flipped;
            SS_AUTO struct ss_tensor *result = ss_convert(source, trial / 2);
            FOR_EACH(index, source) {
                ss_number expected = promised(element(source, index), trial / 2), actual = element(result, index);
                CHECK(actual == expected || (isnan(actual) && isnan(expected)));
            }
        }
    }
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

Test(numbers, extremes_are_found_at_every_place_of_a_line)
{
    enum { SIZE = 277 };
    for (enum ss_dtype dtype = 0; dtype < SS_DTYPE_COUNT; dtype++) {
        SS_AUTO struct ss_tensor *rows = ss_full(dtype, SS_DIMS(SIZE, SIZE), 1), *flipped = ss_flip(rows, 1);
        SS_AUTO struct ss_tensor *diagonal = ss_diagonal(rows, 0, 0, 1);
        ss_number extreme = dtype < SS_FLOAT16 ? 2 : NAN;
        CHECK(ss_fill(diagonal, extreme));
        SS_AUTO struct ss_tensor *along = ss_max(rows, 1), *across = ss_max(rows, 0), *backwards = ss_max(flipped, 1);
        const struct ss_tensor *results[] = {along, across, backwards};
        for (size_t at = 0; at < G_N_ELEMENTS(results); at++)
            FOR_EACH(index, diagonal)
                CHECK(dtype < SS_FLOAT16 ? element(results[at], index) == 2 : isnan(element(results[at], index)));
    }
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
