#include "support.h"

enum { TRIALS = 600 };

static struct ss_tensor *random_with_dims(int at_least)
{
    struct shape shape;
    do
        shape = random_shape(4);
    while (shape.rank < at_least);
    return random_tensor(pick(0, SS_DTYPE_COUNT - 1), shape);
}

static const char *address(const struct ss_tensor *tensor, struct shape index)
{
    const char *data = ss_data(tensor);
    for (int dim = 0; dim < index.rank; dim++)
        data += index.sizes[dim] * ss_layout_of(tensor).strides[dim];
    return data;
}

Test(views, slices_pick_what_a_loop_would)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        SS_AUTO struct ss_tensor *base = random_with_dims(1);
        int dim = pick(0, ss_rank(base) - 1);
        int64_t size = ss_size(base, dim), step = pick(1, 3) * (size && pick(0, 1) ? -1 : 1);
        int64_t start = pick(-size, size - (step < 0)), stop = pick(0, 3) ? pick(-size, size) : SS_END;
        SS_AUTO struct ss_tensor *view = ss_slice(base, dim - pick(0, 1) * ss_rank(base), start, stop, step);

        int64_t first = start < 0 ? start + size : start, limit = stop < 0 ? stop + size : stop, taken = 0;
        for (int64_t at = first; at >= 0 && at < size && (stop == SS_END || (limit - at) * step > 0); at += step)
            taken++;
        CHECK(ss_shares_storage(view, base) && ss_size(view, dim) == taken);
        FOR_EACH(index, view) {
            struct shape source = index;
            source.sizes[dim] = first + index.sizes[dim] * step;
            CHECK(address(view, index) == address(base, source));
        }
    }
}

Test(views, flips_and_windows_map_indices)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        SS_AUTO struct ss_tensor *base = random_with_dims(1);
        int rank = ss_rank(base), dim = pick(0, rank - 1);
        int64_t size = ss_size(base, dim), window = pick(0, MIN(size, 4)), step = pick(1, 3);
        SS_AUTO struct ss_tensor *flipped = ss_flip(base, dim);
        SS_AUTO struct ss_tensor *windows = ss_unfold(base, dim, window, step);

        CHECK(flipped && ss_count(flipped) == ss_count(base) && ss_size(windows, rank) == window);
        int64_t last_end = (ss_size(windows, dim) - 1) * step + window;
        CHECK(last_end <= size && last_end + step > size);
        FOR_EACH(index, flipped) {
            struct shape source = index;
            source.sizes[dim] = size - 1 - index.sizes[dim];
            CHECK(address(flipped, index) == address(base, source));
        }
        FOR_EACH(index, windows) {
            struct shape source = index;
            source.rank = rank;
            source.sizes[dim] = index.sizes[dim] * step + index.sizes[rank];
            CHECK(address(windows, index) == address(base, source));
        }
    }
}

Test(views, select_is_a_slice_of_one)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        SS_AUTO struct ss_tensor *base = random_with_dims(1);
        int dim = pick(0, ss_rank(base) - 1);
        if (!ss_size(base, dim))
            continue;
        int64_t at = pick(0, ss_size(base, dim) - 1);
        SS_AUTO struct ss_tensor *selected = ss_select(base, dim, at - pick(0, 1) * ss_size(base, dim));
        SS_AUTO struct ss_tensor *restored = ss_unsqueeze(selected, dim);
        SS_AUTO struct ss_tensor *sliced = ss_slice(base, dim, at, at + 1, 1);
        assert_equal(restored, sliced);
    }
}

/* Whether any strides at all give these addresses: the only candidates are the steps from the first element. */
static bool has_view(const struct ss_tensor *base, const struct ss_tensor *wanted)
{
    FOR_EACH(index, wanted) {
        const char *first = ss_data(base), *predicted = first;
        int64_t jump = 1;
        for (int dim = index.rank - 1; dim >= 0; jump *= ss_size(wanted, dim--))
            predicted += index.sizes[dim] * (address(base, unravel(shape_of(base), jump)) - first);
        if (predicted != address(base, unravel(shape_of(base), position)))
            return false;
    }
    return true;
}

Test(views, reshape_copies_only_when_no_view_exists)
{
    int views = 0;
    for (int trial = 0; trial < 4 * TRIALS; trial++) {
        SS_AUTO struct ss_tensor *base = random_with_dims(0);
        struct shape shape = {pick(1, 5)};
        for (int64_t dim = 0, left = ss_count(base); dim < shape.rank; dim++) {
            int64_t size = pick(1, 6);
            shape.sizes[dim] = dim == shape.rank - 1 ? left : left % size ? 1 : size;
            left /= MAX(shape.sizes[dim], 1);
        }
        if (ss_count(base) && pick(0, 1))
            shape.sizes[pick(0, shape.rank - 1)] = -1;
        SS_AUTO struct ss_tensor *reshaped = ss_reshape(base, DIMS(shape));
        SS_AUTO struct ss_tensor *view = ss_view(base, DIMS(shape));

        CHECK(reshaped && ss_count(reshaped) == ss_count(base));
        bool possible = has_view(base, reshaped);
        CHECK(ss_shares_storage(reshaped, base) == possible && (view != NULL) == possible);
        FOR_EACH(index, reshaped)
            CHECK(element(reshaped, index) == element(base, unravel(shape_of(base), position)));
        views += possible;
    }
    cr_assert(views > TRIALS && views < 3 * TRIALS + TRIALS / 2, "%d", views);
}

static void assert_layout(struct ss_tensor *view, struct ss_dims shape, struct ss_dims strides, int64_t offset)
{
    cr_assert(view, "%s", ss_error_message());
    cr_assert_eq(ss_rank(view), shape.count);
    for (int dim = 0; dim < shape.count; dim++)
        cr_assert(ss_size(view, dim) == shape.values[dim] && ss_stride(view, dim) == strides.values[dim], "%d", dim);
    cr_assert_eq(ss_storage_offset(view), offset);
    ss_free(view);
}

Test(views, known_layouts)
{
    SS_AUTO struct ss_tensor *base = ss_zeros(SS_INT32, SS_DIMS(2, 3, 4));
    SS_AUTO struct ss_tensor *column = ss_slice(base, 2, 1, 2, 1);
    assert_layout(ss_alias(column), SS_DIMS(2, 3, 1), SS_DIMS(12, 4, 1), 1);
    assert_layout(ss_transpose(base, 0, -1), SS_DIMS(4, 3, 2), SS_DIMS(1, 4, 12), 0);
    assert_layout(ss_permute(base, SS_DIMS(-1, 0, 1)), SS_DIMS(4, 2, 3), SS_DIMS(1, 12, 4), 0);
    assert_layout(ss_expand(column, SS_DIMS(5, -1, 3, 7)), SS_DIMS(5, 2, 3, 7), SS_DIMS(0, 12, 4, 0), 1);
    assert_layout(ss_diagonal(base, 2, 1, 2), SS_DIMS(2, 2), SS_DIMS(12, 5), 2);
    assert_layout(ss_diagonal(base, -1, 2, 0), SS_DIMS(3, 2), SS_DIMS(4, 13), 1);
    assert_layout(ss_view_dtype(base, SS_INT64), SS_DIMS(2, 3, 2), SS_DIMS(6, 2, 1), 0);
    assert_layout(ss_view_dtype(column, SS_UINT8), SS_DIMS(2, 3, 4), SS_DIMS(48, 16, 1), 4);
    assert_layout(ss_contiguous(column), SS_DIMS(2, 3, 1), SS_DIMS(3, 1, 1), 0);
    assert_layout(ss_slice(base, 0, 1, SS_END, INT64_MAX), SS_DIMS(1, 3, 4), SS_DIMS(12, 4, 1), 12);
    assert_layout(ss_slice(base, 0, 1, SS_END, INT64_MIN), SS_DIMS(1, 3, 4), SS_DIMS(12, 4, 1), 12);
    assert_layout(ss_view(base, SS_DIMS(1, 2, 1, 3, 2, 2, 1)), SS_DIMS(1, 2, 1, 3, 2, 2, 1),
                  SS_DIMS(24, 12, 12, 4, 2, 1, 1), 0);
}

Test(views, overlap_queries_are_exact_across_storages)
{
    float values[8] = {0};
    SS_AUTO struct ss_tensor *all = ss_borrow(SS_FLOAT32, SS_DIMS(8), values);
    SS_AUTO struct ss_tensor *again = ss_borrow(SS_FLOAT32, SS_NO_DIMS, values + 4);
    SS_AUTO struct ss_tensor *even = ss_slice(all, 0, 0, SS_END, 2);
    SS_AUTO struct ss_tensor *odd = ss_slice(all, 0, 1, SS_END, 2);
    SS_AUTO struct ss_tensor *windows = ss_unfold(all, 0, 3, 2);
    struct ss_witness witness;

    cr_assert(ss_shares_storage(even, odd) && !ss_shares_storage(all, again));
    cr_assert_eq(ss_tensor_overlap(even, odd, NULL), SS_DISJOINT);
    cr_assert_eq(ss_tensor_overlap(even, again, &witness), SS_OVERLAP);
    cr_assert_eq(witness.first[0], 2);
    cr_assert_eq(ss_tensor_self_overlap(even, NULL), SS_DISJOINT);
    cr_assert_eq(ss_tensor_self_overlap(windows, NULL), SS_OVERLAP);
    cr_assert_eq(ss_tensor_overlap(even, NULL, NULL), SS_UNDECIDED);
}
