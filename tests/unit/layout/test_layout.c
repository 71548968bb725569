#include <criterion/criterion.h>
#include <glib.h>

#include "core/layout/index_set.h"
#include "core/layout/order.h"

#define VALUES(...) ((const int64_t[]){__VA_ARGS__})

static bool elements_meet(int64_t a, int64_t a_bytes, int64_t b, int64_t b_bytes)
{
    return ss_spans_meet((struct ss_span){a, a + a_bytes}, (struct ss_span){b, b + b_bytes});
}

/* For layouts whose dimensions are already listed from the outermost in. */
static bool replay_goes_wrong(struct ss_layout written, struct ss_layout read)
{
    for (int64_t later = 1; later < layout_size(written); later++)
        for (int64_t earlier = 0; earlier < later; earlier++)
            if (elements_meet(layout_address_at(written, earlier), written.itemsize, layout_address_at(read, later),
                              read.itemsize))
                return true;
    return false;
}

static void reverse_dimensions(const struct layout_buffer *from, struct layout_buffer *to)
{
    *to = (struct layout_buffer){from->offset, from->itemsize};
    for (int dim = from->rank - 1; dim >= 0; dim--)
        buffer_append(to, from->sizes[dim], from->strides[dim]);
}

Test(order, agrees_with_a_replay_of_the_loop)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int wrong = 0, harmless = 0;
    for (int trial = 0; trial < 20000; trial++) {
        /* Built from the innermost dimension out, so these are column-major. */
        struct layout_buffer to = {g_rand_int_range(random, 0, 24), g_rand_int_range(random, 1, 4)};
        struct layout_buffer from = {g_rand_int_range(random, 0, 24), g_rand_int_range(random, 1, 4)};
        bool is_parallel = g_rand_boolean(random);
        for (int64_t rank = g_rand_int_range(random, 1, 4), stride = 0; to.rank < rank;) {
            int64_t size = g_rand_int_range(random, 1, rank == 1 ? 20 : 6);
            stride += g_rand_int_range(random, 1, 12);
            buffer_append(&to, size, g_rand_int_range(random, 0, 5) ? stride : -stride);
            buffer_append(&from, size, is_parallel ? to.strides[to.rank - 1] : g_rand_int_range(random, -6, 20));
        }
        struct layout_buffer to_by_rows, from_by_rows;
        reverse_dimensions(&to, &to_by_rows);
        reverse_dimensions(&from, &from_by_rows);
        bool goes_wrong = replay_goes_wrong(buffer_layout(&to_by_rows), buffer_layout(&from_by_rows));

        struct ss_layout written = buffer_layout(&to), read = buffer_layout(&from);
        struct ss_witness witness;
        cr_assert_eq(layout_reads_after_write(&written, &read, SS_DEFAULT_WORK, &witness),
                     goes_wrong ? SS_OVERLAP : SS_DISJOINT, "trial %d", trial);
        wrong += goes_wrong;
        harmless += !goes_wrong && ss_overlap(&written, &read, SS_DEFAULT_WORK, NULL) == SS_OVERLAP;
        if (!goes_wrong)
            continue;
        cr_assert(elements_meet(layout_address(&written, witness.first), to.itemsize, witness.byte, 1));
        cr_assert(elements_meet(layout_address(&read, witness.second), from.itemsize, witness.byte, 1));
        int dim = to.rank - 1;
        while (dim > 0 && witness.first[dim] == witness.second[dim])
            dim--;
        cr_assert(witness.first[dim] < witness.second[dim] && witness.second[dim] < to.sizes[dim]);
    }
    cr_assert(wrong > 2000 && harmless > 2000);
}

Test(order, a_long_shift_is_settled_with_shallow_work)
{
    struct ss_layout front = {0, 8, 2, VALUES(1000003, 999), VALUES(8000, 8)}, back = front;
    back.offset = 8008;
    cr_assert_eq(layout_reads_after_write(&front, &back, SHALLOW_WORK, NULL), SS_DISJOINT);
    cr_assert_eq(layout_reads_after_write(&back, &front, SHALLOW_WORK, NULL), SS_OVERLAP);
}

Test(order, windows_get_equal_values_only_from_windows_or_one_value)
{
    struct ss_layout windows = {0, 4, 2, VALUES(5, 3), VALUES(4, 4)};
    struct ss_layout wider = {100, 8, 2, VALUES(5, 3), VALUES(8, 8)}, one = {100, 4};
    struct ss_layout row = {100, 4, 1, VALUES(3), VALUES(4)};
    cr_assert(layout_repeats_get_equal_values(&windows, &wider, SHALLOW_WORK));
    cr_assert(layout_repeats_get_equal_values(&windows, &one, SHALLOW_WORK));
    cr_assert_not(layout_repeats_get_equal_values(&windows, &row, SHALLOW_WORK));
}

Test(index_set, a_column_of_rows_is_broadcast_against_a_mask)
{
    static const int16_t rows[] = {2, -3, 7};
    static const bool mask[] = {false, true, false, true};
    struct index_set set;
    index_set_init(&set);
    index_set_add(&set, INDEX_SIGNED, (struct ss_layout){(intptr_t)rows, 2, 2, VALUES(3, 1), VALUES(2, 2)},
                  (struct ss_layout){0, 1, 1, VALUES(3), VALUES(100)});
    index_set_add(&set, INDEX_MASK, (struct ss_layout){(intptr_t)mask, 1, 1, VALUES(4), VALUES(1)},
                  (struct ss_layout){0, 1, 1, VALUES(4), VALUES(10)});
    cr_assert(index_set_prepare(&set, 12));
    cr_assert_eq(set.count, 6);
    for (int64_t position = 0, offset; position < set.count; position++) {
        cr_assert_eq(index_set_offset(&set, position, &offset), position < 4, "row 7 is out of range");
        cr_assert(position >= 4 || offset == VALUES(210, 230, 10, 30)[position]);
    }
}
