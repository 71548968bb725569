/* Operations that stay right on overlapping memory, joining, and slicing several dimensions. */
#include "support.h"

enum { TRIALS = 400, ITEMS = 400 };

static struct ss_tensor *random_window(const struct ss_tensor *base, struct shape shape)
{
    return ss_as_strided(base, DIMS(shape), SS_DIMS(pick(-8, 8), pick(-3, 3)), pick(195, 205));
}

static int64_t item_of(const struct ss_tensor *window, struct shape index)
{
    return ss_storage_offset(window) + index.sizes[0] * ss_stride(window, 0) + index.sizes[1] * ss_stride(window, 1);
}

Test(moves, move_is_a_copy_from_a_clone)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        SS_AUTO struct ss_tensor *random = random_tensor(trial % SS_DTYPE_COUNT, (struct shape){1, {ITEMS}}),
                                 *base = ss_clone(random);
        struct shape shape = {2, {pick(0, 6), pick(1, 6)}};
        SS_AUTO struct ss_tensor *destination =
            ss_as_strided(base, DIMS(shape), pick(0, 1) ? SS_NO_DIMS : SS_DIMS(-1, 7), 200);
        SS_AUTO struct ss_tensor *source =
            pick(0, 1) ? random_window(base, shape) : ss_as_strided(base, DIMS(shape), SS_NO_DIMS, pick(195, 205));
        SS_AUTO struct ss_tensor *expected = ss_clone(source);
        CHECK(ss_move(destination, source));
        assert_equal(destination, expected);
    }
}

Test(moves, swap_exchanges_elements)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        SS_AUTO struct ss_tensor *a = random_tensor(trial % SS_DTYPE_COUNT, random_shape(4));
        SS_AUTO struct ss_tensor *b = random_tensor(ss_dtype_of(a), shape_of(a)), *old_a = ss_clone(a),
                                 *old_b = ss_clone(b);
        CHECK(ss_swap(a, b) && ss_swap(a, a));
        assert_equal(a, old_b);
        assert_equal(b, old_a);
    }
    SS_AUTO struct ss_tensor *three = ss_arange(SS_INT8, 3), *one = ss_arange(SS_INT8, 1);
    assert_fails(ss_swap(three, one), SS_ERROR_SHAPE, "shapes [3] and [1] differ");
}

Test(moves, accumulate_adds_every_index)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        enum ss_dtype dtype = trial % SS_DTYPE_COUNT;
        struct shape shape = {2, {pick(0, 6), pick(1, 20)}};
        SS_AUTO struct ss_tensor *base = ss_zeros(dtype, SS_DIMS(ITEMS)), *windows = random_window(base, shape);
        SS_AUTO struct ss_tensor *values = random_tensor(dtype, broadcastable(shape));
        CHECK(ss_minimum_scalar_inplace(values, 1) && ss_accumulate(windows, values));
        ss_number expected[ITEMS] = {0};
        FOR_EACH(index, windows)
            expected[item_of(windows, index)] += element(values, index);
        for (int at = 0; at < ITEMS; at++)
            CHECK(ss_get(base, SS_DIMS(at)) == expected[at]);
    }
}

Test(moves, concat_puts_each_part_in_its_place)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        struct shape shape = {3, {pick(0, 3), pick(1, 3), pick(1, 3)}};
        int dim = pick(0, 2), count = pick(1, 20);
        struct ss_tensor *parts[20];
        for (int at = 0; at < count; at++) {
            shape.sizes[dim] = pick(0, 3);
            parts[at] = random_tensor(trial % SS_DTYPE_COUNT, shape);
        }
        SS_AUTO struct ss_tensor *joined =
            ss_concat((struct ss_tensors){count, (const struct ss_tensor **)parts}, dim - 3);
        int64_t start = 0;
        for (int at = 0; at < count; at++) {
            SS_AUTO struct ss_tensor *part = parts[at],
                                     *place = ss_slice(joined, dim, start, start + ss_size(part, dim), 1);
            assert_equal(place, part);
            start += ss_size(part, dim);
        }
        CHECK(start == ss_size(joined, dim));
    }
    SS_AUTO struct ss_tensor *wide = ss_zeros(SS_INT8, SS_DIMS(2, 3)), *tall = ss_zeros(SS_INT8, SS_DIMS(3, 2));
    assert_fails(ss_concat(SS_TENSORS(wide, tall), 0), SS_ERROR_SHAPE, "differ outside dimension 0");
    assert_fails(ss_concat((struct ss_tensors){0}, 0), SS_ERROR_ARGUMENT, "no tensor");
}

Test(moves, slicing_several_dimensions_is_slicing_each_in_turn)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        SS_AUTO struct ss_tensor *tensor = random_tensor(trial % SS_DTYPE_COUNT, (struct shape){3, {5, 4, 3}});
        int64_t starts[] = {pick(-5, 4), pick(-4, 3)}, stops[] = {pick(-5, 5), SS_END},
                steps[] = {pick(1, 2), -pick(1, 2)};
        SS_AUTO struct ss_tensor *rows = ss_slice(tensor, 0, starts[0], stops[0], steps[0]);
        SS_AUTO struct ss_tensor *expected = ss_slice(rows, 1, starts[1], stops[1], steps[1]);
        SS_AUTO struct ss_tensor *both =
            ss_slice_dims(tensor, (struct ss_dims){2, starts}, (struct ss_dims){2, stops}, (struct ss_dims){2, steps});
        assert_equal(both, expected);
        CHECK(ss_shares_storage(both, tensor) && ss_strides(both).count == 3);
        for (int dim = 0; dim < 3; dim++)
            CHECK(ss_strides(both).values[dim] == ss_stride(expected, dim));
    }
    SS_AUTO struct ss_tensor *grid = ss_zeros(SS_INT8, SS_DIMS(2, 3));
    assert_fails(ss_slice_dims(grid, SS_DIMS(0, 0), SS_DIMS(2, 4), SS_NO_DIMS), SS_ERROR_BOUNDS, "stop 4");
    assert_fails(ss_slice_dims(grid, SS_DIMS(0, 0), SS_DIMS(2), SS_NO_DIMS), SS_ERROR_SHAPE, "2 starts, 1 stops");
    assert_fails(ss_squeeze(grid, 1), SS_ERROR_SHAPE, "dimension 1 has size 3, not 1");
}
