#include <criterion/criterion.h>

#include "tracer/record/checksum.h"

enum { BYTES = 4096, ROUNDS = 300, MAX_RANK = 3 };

static unsigned char memory[BYTES];
static int64_t sizes[MAX_RANK], strides[MAX_RANK];

static int64_t below(int64_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(state >> 33) % limit;
}

static struct ss_layout random_layout(void)
{
    for (int dim = 0; dim < MAX_RANK; dim++) {
        sizes[dim] = 1 + below(6);
        strides[dim] = below(241) - 120;
    }
    return (struct ss_layout){(intptr_t)memory + BYTES / 2, 1 + below(16), (int)below(MAX_RANK + 1), sizes, strides};
}

static bool covers(const struct ss_layout *layout, int dim, int64_t distance)
{
    if (dim == layout->rank)
        return distance >= 0 && distance < layout->itemsize;
    for (int64_t index = 0; index < layout->sizes[dim]; index++)
        if (covers(layout, dim + 1, distance - index * layout->strides[dim]))
            return true;
    return false;
}

Test(checksum, changes_exactly_when_a_covered_byte_does)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct ss_layout layout = random_layout();
        struct ss_span span;
        cr_assert(ss_layout_span(&layout, &span));
        uint64_t before = checksum_layout(&layout);
        for (int64_t byte = span.begin - 1; byte <= span.end; byte++) {
            ++*(unsigned char *)byte;
            cr_assert_eq(checksum_layout(&layout) != before, covers(&layout, 0, byte - layout.offset));
            --*(unsigned char *)byte;
        }
    }
}

Test(checksum, reads_repeated_elements_once_and_skips_gaps)
{
    cr_assert_eq(checksum_cost(&(struct ss_layout){0, 4, 2, (int64_t[]){1000, 8}, (int64_t[]){0, 4}}), 32);
    cr_assert_eq(checksum_cost(&(struct ss_layout){0, 4, 2, (int64_t[]){10, 3}, (int64_t[]){4, 4}}), 48);
    cr_assert_eq(checksum_cost(&(struct ss_layout){0, 4, 1, (int64_t[]){10}, (int64_t[]){-4000}}), 40);
    cr_assert_eq(checksum_cost(&(struct ss_layout){0, 4, 1, (int64_t[]){0}, (int64_t[]){4}}), 0);
}

Test(checksum, a_write_adds_to_its_lines_what_it_adds_to_the_storage)
{
    struct ss_span bounds = {(intptr_t)memory + 3, (intptr_t)memory + BYTES - 5};
    struct ss_layout whole = {bounds.begin, bounds.end - bounds.begin};
    for (int64_t stride = 4; stride < 200; stride += 4) {
        struct ss_layout column = {bounds.begin, 4, 1, (int64_t[]){20}, &stride};
        uint64_t column_before = checksum_lines(&column, bounds), whole_before = checksum_lines(&whole, bounds);
        for (int64_t row = 0; row < 20; row++)
            memory[3 + row * stride]++;
        cr_assert_neq(checksum_lines(&column, bounds), column_before);
        cr_assert_eq(checksum_lines(&column, bounds) - column_before, checksum_lines(&whole, bounds) - whole_before);
    }
}
