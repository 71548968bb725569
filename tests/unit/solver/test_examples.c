#include <criterion/criterion.h>

#include "tests/unit/solver/oracle.h"

static enum ss_verdict ask(const char *first, const char *second, uint64_t work)
{
    struct parsed_view a, b;
    cr_assert_null(ss_view_parse(first, &a));
    cr_assert_null(second ? ss_view_parse(second, &b) : NULL);
    return solve_checked(&a.layout, second ? &b.layout : NULL, work);
}

Test(solver, known_answers)
{
    static const struct {
        const char *first, *second;
        enum ss_verdict verdict;
    } CASES[] = {
        {"0:4:5:8", "4:4:5:8", SS_DISJOINT},
        {"0:4:5:8", "5:4:5:8", SS_OVERLAP},
        {"0:4::", "3:1::", SS_OVERLAP},
        {"0:4::", "4:1::", SS_DISJOINT},
        {"0:4:3,0:4,4", "0:4:3:4", SS_DISJOINT},
        {"0:4::", NULL, SS_DISJOINT},
        {"0:4:1,3:0,4", NULL, SS_DISJOINT},
        {"0:4:2,3:0,4", NULL, SS_OVERLAP},
        {"0:4:2,0:0,4", NULL, SS_DISJOINT},
        {"0:1:3,2:2,3", NULL, SS_DISJOINT},
        {"0:1:4,3:2,3", NULL, SS_OVERLAP},
        {"0:1:1:-9223372036854775808", "0:1::", SS_OVERLAP},
        {"0:1:9223372036854775807:0", NULL, SS_OVERLAP},
        {"0:1:9223372036854775807:1", NULL, SS_DISJOINT},
        {"0:9223372036854775807::", "-9223372036854775806:9223372036854775807::", SS_OVERLAP},
        {"0:9223372036854775807::", "-9223372036854775807:9223372036854775807::", SS_DISJOINT},
        {"0:1:4611686018427387903:2", "1:1:4611686018427387903:2", SS_DISJOINT},
        /* Coprime strides p and q first meet at q steps of one and p of the other. */
        {"0:1:2000000011,2000000000:2000000000,2000000011", NULL, SS_DISJOINT},
        {"0:1:2000000012,2000000001:2000000000,2000000011", NULL, SS_OVERLAP},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        cr_expect_eq(ask(CASES[i].first, CASES[i].second, SS_DEFAULT_WORK), CASES[i].verdict, "case %zu", i);
}

/* Their strides are nearly multiples of each other, and the few candidates lie along one face of the box. */
Test(solver, near_misses_of_long_dimensions_take_little_work)
{
    enum { WORK = 20000 };
    cr_expect_eq(
        ask("137254:1:4556,55377,512:28,315839,17490050176", "15640334952:3:512,1953,1768:17490050172,947508,8", WORK),
        SS_DISJOINT);
    cr_expect_eq(ask("30933255:1:26556,6663,130:34398021,520,19", "4853160:1:79669,1741,130:11466000,1820,2", WORK),
                 SS_OVERLAP);
}

Test(solver, witness_of_a_shift_is_its_first_collision)
{
    const int64_t sizes[] = {8, 5, 3}, strides[] = {72, 12, 4}, start[] = {0, 0, 0}, next[] = {0, 1, 0};
    struct ss_layout later = {12, 4, 3, sizes, strides}, earlier = {0, 4, 3, sizes, strides};
    struct ss_witness witness;
    cr_assert_eq(ss_overlap(&later, &earlier, SS_DEFAULT_WORK, &witness), SS_OVERLAP);
    cr_expect_arr_eq(witness.first, start, sizeof start);
    cr_expect_arr_eq(witness.second, next, sizeof next);
    cr_expect_eq(witness.byte, 12);
}

Test(solver, malformed_layouts_are_undecided)
{
    const int64_t two = 2, negative = -1, largest = INT64_MAX;
    const struct ss_layout good = {0, 1, 0}, malformed[] = {{0, 0, 0},
                                                            {0, 1, SS_MAX_RANK + 1},
                                                            {0, 1, 1, &negative, &two},
                                                            {0, 1, 1, &two, &largest}};
    for (size_t i = 0; i < G_N_ELEMENTS(malformed); i++) {
        cr_expect_eq(solve_checked(&malformed[i], NULL, SS_DEFAULT_WORK), SS_UNDECIDED);
        cr_expect_eq(solve_checked(&malformed[i], &good, SS_DEFAULT_WORK), SS_UNDECIDED);
        cr_expect_eq(solve_checked(&good, &malformed[i], SS_DEFAULT_WORK), SS_UNDECIDED);
    }
}

Test(solver, the_highest_rank)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int64_t sizes[SS_MAX_RANK], first[SS_MAX_RANK], second[SS_MAX_RANK];
    for (int dim = 0; dim < SS_MAX_RANK; dim++) {
        sizes[dim] = 2;
        first[dim] = 2 * random_between(random, 1 << 17, 1 << 18);
        second[dim] = 2 * random_between(random, 1 << 17, 1 << 18);
    }
    struct ss_layout even = {0, 1, SS_MAX_RANK, sizes, first}, other = {0, 1, SS_MAX_RANK, sizes, second};
    cr_expect_eq(solve_checked(&even, NULL, SS_DEFAULT_WORK), SS_OVERLAP);
    other.offset = 1000;
    cr_expect_eq(solve_checked(&even, &other, SS_DEFAULT_WORK), SS_OVERLAP);
    other.offset = 1001;
    cr_expect_eq(solve_checked(&even, &other, SS_DEFAULT_WORK), SS_DISJOINT);
}
