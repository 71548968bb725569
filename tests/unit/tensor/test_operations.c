#include "support.h"

#include <math.h>

enum { TRIALS = 800 };

static const struct {
    struct ss_tensor *(*fresh)(const struct ss_tensor *, const struct ss_tensor *);
    bool (*into)(struct ss_tensor *, const struct ss_tensor *, const struct ss_tensor *);
    bool (*inplace)(struct ss_tensor *, const struct ss_tensor *);
} operations[] = {
    {ss_add, ss_add_into, ss_add_inplace},
    {ss_sub, ss_sub_into, ss_sub_inplace},
    {ss_mul, ss_mul_into, ss_mul_inplace},
    {ss_div, ss_div_into, ss_div_inplace},
    {ss_minimum, ss_minimum_into, ss_minimum_inplace},
    {ss_maximum, ss_maximum_into, ss_maximum_inplace},
};

/* What `dtype` makes of an exact result. */
static ss_number narrow(enum ss_dtype dtype, ss_number exact)
{
    if (dtype >= SS_FLOAT16) {
        SS_AUTO struct ss_tensor *rounded = ss_scalar(dtype, exact);
        return ss_get_exact(rounded, SS_NO_DIMS);
    }
    int unused_bits = 64 - 8 * (int)ss_dtype_size(dtype);
    uint64_t bits = isfinite(exact) ? (uint64_t)(int64_t)exact << unused_bits : 0;
    return dtype <= SS_INT64 ? (ss_number)((int64_t)bits >> unused_bits) : (ss_number)(bits >> unused_bits);
}

static void assert_computed(const struct ss_tensor *result, int operation, const struct ss_tensor *a,
                            const struct ss_tensor *b)
{
    FOR_EACH(index, result) {
        double x = (double)element(a, index), y = (double)element(b, index);
        ss_number expected =
            narrow(ss_dtype_of(a), (double[]){x + y, x - y, x * y, x / y, MIN(x, y), MAX(x, y)}[operation]);
        CHECK(element(result, index) == expected || (isnan(expected) && isnan(element(result, index))));
    }
}

Test(operations, arithmetic_matches_a_naive_loop)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        enum ss_dtype dtype = trial % SS_DTYPE_COUNT;
        int operation = pick(0, G_N_ELEMENTS(operations) - 1);
        struct shape shape = random_shape(4);
        SS_AUTO struct ss_tensor *a = random_tensor(dtype, broadcastable(shape));
        SS_AUTO struct ss_tensor *b = random_tensor(dtype, broadcastable(shape));
        SS_AUTO struct ss_tensor *out = random_tensor(dtype, shape);
        SS_AUTO struct ss_tensor *before = ss_clone(out);

        SS_AUTO struct ss_tensor *result = operations[operation].fresh(a, b);
        CHECK(result && ss_rank(result) == MAX(ss_rank(a), ss_rank(b)) && !ss_shares_storage(result, a));
        assert_computed(result, operation, a, b);
        CHECK(operations[operation].inplace(out, b));
        assert_computed(out, operation, before, b);
        CHECK(operations[operation].into(out, a, b));
        assert_computed(out, operation, a, b);
    }
}

Test(operations, copy_and_fill_touch_their_elements_and_no_others)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        enum ss_dtype dtype = trial % SS_DTYPE_COUNT;
        SS_AUTO struct ss_tensor *out = random_tensor(dtype, random_shape(4));
        SS_AUTO struct ss_tensor *source = random_tensor(dtype, broadcastable(shape_of(out)));
        int64_t items = (int64_t)ss_storage_bytes(ss_storage_of(out)) / ss_dtype_size(dtype), marked = 0;
        SS_AUTO struct ss_tensor *whole = ss_as_strided(out, SS_DIMS(items), SS_NO_DIMS, 0);
        SS_AUTO struct ss_tensor *original = ss_clone(whole);

        CHECK(ss_copy(out, source));
        FOR_EACH(index, out)
            CHECK(element(out, index) == element(source, index));
        CHECK(ss_fill(out, 111));
        FOR_EACH(index, whole) {
            marked += element(whole, index) == 111;
            CHECK(element(whole, index) == 111 || element(whole, index) == element(original, index));
        }
        CHECK(marked == ss_count(out));
    }
}

Test(operations, clones_and_conversions_keep_values)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        SS_AUTO struct ss_tensor *source = random_tensor(trial % SS_DTYPE_COUNT, random_shape(4));
        SS_AUTO struct ss_tensor *copy = ss_convert(source, pick(0, SS_DTYPE_COUNT - 1));
        SS_AUTO struct ss_tensor *dense = ss_contiguous(source);
        assert_equal(copy, source);
        assert_equal(dense, source);
        CHECK(ss_is_contiguous(copy) && !ss_shares_storage(copy, source));
        CHECK(ss_is_contiguous(dense) && ss_shares_storage(dense, source) == ss_is_contiguous(source));
    }
}

Test(operations, reductions_match_a_naive_loop)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        enum ss_dtype dtype = trial % SS_DTYPE_COUNT;
        SS_AUTO struct ss_tensor *tensor = random_tensor(dtype, random_shape(4));
        int dim = ss_rank(tensor) && pick(0, 3) ? pick(0, ss_rank(tensor) - 1) : SS_ALL_DIMS;
        SS_AUTO struct ss_tensor *lines = dim == SS_ALL_DIMS ? ss_reshape(tensor, SS_DIMS(-1)) : ss_alias(tensor);
        int along = MAX(dim, 0);
        SS_AUTO struct ss_tensor *sum = ss_sum(tensor, dim), *min = ss_min(tensor, dim), *max = ss_max(tensor, dim);
        CHECK(sum && ss_rank(sum) == ss_rank(lines) - 1 && !min == !ss_size(lines, along));

        FOR_EACH(index, sum) {
            struct shape source = {index.rank + 1};
            for (int at = 0; at < index.rank; at++)
                source.sizes[at + (at >= along)] = index.sizes[at];
            ss_number total = 0, least = INFINITY, greatest = -INFINITY;
            for (; source.sizes[along] < ss_size(lines, along); source.sizes[along]++) {
                ss_number value = element(lines, source);
                total += value, least = MIN(least, value), greatest = MAX(greatest, value);
            }
            CHECK(element(sum, index) == (dtype < SS_FLOAT16 ? total : narrow(dtype, total)));
            CHECK(!min || (element(min, index) == least && element(max, index) == greatest));
        }
        SS_AUTO struct ss_tensor *out = random_tensor(ss_dtype_of(sum), shape_of(sum));
        CHECK(ss_sum_into(out, tensor, dim));
        assert_equal(out, sum);
        if (min) {
            SS_AUTO struct ss_tensor *low = random_tensor(dtype, shape_of(min)),
                                     *high = random_tensor(dtype, shape_of(min));
            CHECK(ss_minmax_into(low, high, tensor, dim));
            assert_equal(low, min);
            assert_equal(high, max);
        }
    }
}

static struct ss_tensor *random_matrices(enum ss_dtype dtype, struct shape batch, int64_t rows, int64_t columns)
{
    struct shape shape = broadcastable(batch);
    shape.sizes[shape.rank++] = rows;
    shape.sizes[shape.rank++] = columns;
    SS_AUTO struct ss_tensor *tensor = random_tensor(dtype, pick(0, 4) ? shape : broadcastable(shape));
    return ss_expand(tensor, DIMS(shape));
}

Test(operations, matmul_is_a_sum_of_products)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        enum ss_dtype dtype = trial % 2 ? SS_FLOAT32 : SS_FLOAT64;
        struct shape batch = {pick(0, 2), {pick(1, 3), pick(1, 3)}};
        int64_t rows = pick(0, 5), inner = pick(0, 5), columns = pick(0, 5);
        bool left_vector = !pick(0, 4), right_vector = !pick(0, 4);
        struct shape vector = {1, {inner}};
        SS_AUTO struct ss_tensor *a =
            left_vector ? random_tensor(dtype, vector) : random_matrices(dtype, batch, rows, inner);
        SS_AUTO struct ss_tensor *b =
            right_vector ? random_tensor(dtype, vector) : random_matrices(dtype, batch, inner, columns);

        bool matrices = !left_vector && !right_vector;
        SS_AUTO struct ss_tensor *left = right_vector ? ss_alias(a) : ss_unsqueeze(a, -1);
        SS_AUTO struct ss_tensor *right = matrices ? ss_unsqueeze(b, -3) : ss_alias(b);
        SS_AUTO struct ss_tensor *products = ss_mul(left, right);
        SS_AUTO struct ss_tensor *expected = ss_sum(products, right_vector ? -1 : -2);

        SS_AUTO struct ss_tensor *result = ss_matmul(a, b);
        assert_equal(result, expected);
        SS_AUTO struct ss_tensor *out = random_tensor(dtype, shape_of(expected));
        CHECK(ss_matmul_into(out, a, b));
        assert_equal(out, expected);
    }
}

Test(operations, overlapping_operands_stay_within_the_output)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        SS_AUTO struct ss_tensor *base = ss_full(trial % SS_DTYPE_COUNT, SS_DIMS(1000), 3);
        int64_t size = pick(1, 20), end = 500 + 20 * 20;
        SS_AUTO struct ss_tensor *out =
            ss_as_strided(base, SS_DIMS(size, size), SS_DIMS(pick(-20, 20), pick(-1, 1)), 500);
        SS_AUTO struct ss_tensor *in =
            ss_as_strided(base, SS_DIMS(size, size), SS_DIMS(pick(-20, 20), pick(-1, 1)), 499);
        CHECK(operations[pick(0, G_N_ELEMENTS(operations) - 1)].into(out, in, out) && ss_copy(out, in));
        CHECK(ss_dtype_of(base) < SS_FLOAT32 || ss_matmul_into(out, in, out));
        for (int64_t at = end; at < 1000; at++)
            CHECK(ss_get(base, SS_DIMS(at)) == 3 && ss_get(base, SS_DIMS(1000 - at)) == 3);
    }
}

Test(operations, results_follow_the_memory_order_of_the_first_operand)
{
    SS_AUTO struct ss_tensor *base = ss_zeros(SS_FLOAT32, SS_DIMS(2, 3));
    SS_AUTO struct ss_tensor *transposed = ss_transpose(base, 0, 1), *sum = ss_add(transposed, transposed);
    cr_assert(ss_stride(sum, 0) == 1 && ss_stride(sum, 1) == 3);
    SS_AUTO struct ss_tensor *stacked = ss_unsqueeze(transposed, 0), *reduced = ss_sum(stacked, 0);
    cr_assert(ss_stride(reduced, 0) == 1 && ss_stride(reduced, 1) == 3);
}

Test(operations, rows_longer_than_any_buffer_of_a_kernel)
{
    for (enum ss_dtype dtype = 0; dtype < SS_DTYPE_COUNT; dtype++) {
        SS_AUTO struct ss_tensor *random = random_tensor(dtype, (struct shape){2, {2, 17000}}),
                                 *rows = ss_clone(random);
        SS_AUTO struct ss_tensor *first = ss_select(rows, 0, 0), *second = ss_select(rows, 0, 1);
        SS_AUTO struct ss_tensor *paired = ss_maximum(first, second), *reduced = ss_max(rows, 0);
        assert_computed(paired, G_N_ELEMENTS(operations) - 1, first, second);
        assert_equal(reduced, paired);
    }
}

/* Such outputs get pages of their own and are written past the cache. These begin and end within a cache line. */
Test(operations, large_outputs)
{
    enum { COUNT = (4 << 20) + 11 };
    SS_AUTO struct ss_tensor *indices = ss_arange(SS_INT64, COUNT), *padded = ss_zeros(SS_INT64, SS_DIMS(COUNT + 4));
    SS_AUTO struct ss_tensor *out = ss_slice(padded, 0, 3, -1, 1);
    const int64_t *items = ss_data(out);
    for (int times = 1; times <= 2; times++) {
        CHECK(times == 1 ? ss_copy(out, indices) : ss_add_into(out, indices, indices));
        for (int64_t at = -3; at <= COUNT; at++)
            CHECK(items[at] == (at < 0 || at == COUNT ? 0 : times * at));
    }
}

Test(operations, zeros_are_zero_in_memory_that_was_used)
{
    for (int64_t count = 1; count < 100000; count *= 7) {
        ss_free(ss_full(SS_UINT8, SS_DIMS(count), 1));
        SS_AUTO struct ss_tensor *zeros = ss_zeros(SS_UINT8, SS_DIMS(count)), *greatest = ss_max(zeros, 0);
        CHECK(ss_get(greatest, SS_NO_DIMS) == 0 && (uintptr_t)ss_data(zeros) % 64 == 0);
    }
}
