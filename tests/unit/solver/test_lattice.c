/* The lattice alone, with no search before or after it to hide a mistake. */
#include <criterion/criterion.h>
#include <string.h>

#include "core/solver/box.h"
#include "tests/unit/solver/oracle.h"

/* The values solve it in a corner of the box, where pruning that is slightly too eager would lose them. */
static void draw_equation(GRand *random, int max_count, int bound_bits, struct equation *ret)
{
    int stride_bits = (int)random_between(random, 4, 58 - bound_bits);
    int64_t unit = random_between(random, 1, 3);
    ret->count = (int)random_between(random, 1, max_count);
    ret->slack = random_between(random, 0, 1LL << random_between(random, 0, MIN(stride_bits / 2, 24)));
    ret->target = g_rand_boolean(random) ? ret->slack : 0;
    for (int i = 0; i < ret->count; i++) {
        struct term *term = &ret->terms[i];
        term->stride = unit * random_between(random, 1, (1LL << stride_bits) / unit);
        term->bound = random_between(random, 1, 1LL << random_between(random, 0, bound_bits));
        term->value = g_rand_boolean(random) ? term->bound : 0;
        ret->target += term->stride * term->value;
    }
}

static void check_values(const struct equation *equation)
{
    uint64_t sum = 0;
    for (int i = 0; i < equation->count; i++) {
        cr_assert_leq(equation->terms[i].value, equation->terms[i].bound);
        sum += equation->terms[i].stride * equation->terms[i].value;
    }
    cr_assert(sum <= equation->target && equation->target - sum <= equation->slack);
}

static enum ss_verdict solve(const struct equation *equation, enum solution_kind kind)
{
    uint64_t work = 50000;
    enum ss_verdict verdict = ss_lattice_solve(equation, kind, &work);
    if (verdict == SS_OVERLAP)
        check_values(equation);
    return verdict;
}

/* Counts by brute force, up to `enough`. */
static int count_solutions(const struct equation *equation, int from, uint64_t rest, int enough)
{
    if (from == equation->count)
        return rest <= equation->slack;
    const struct term *term = &equation->terms[from];
    int count = 0;
    for (uint64_t x = 0; count < enough && x <= term->bound && x * term->stride <= rest; x++)
        count += count_solutions(equation, from + 1, rest - x * term->stride, enough - count);
    return count;
}

Test(lattice, agrees_with_brute_force)
{
    enum { ROUNDS = 4000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int disjoint = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct term terms[LATTICE_MAX_RANK];
        struct equation equation = {terms};
        draw_equation(random, 8, 3, &equation);
        uint64_t miss = random_between(random, 0, 2);
        equation.target -= MIN(equation.target, miss);
        enum ss_verdict truth = count_solutions(&equation, 0, equation.target, 1) ? SS_OVERLAP : SS_DISJOINT;
        cr_assert_eq(solve(&equation, ANY_SOLUTION), truth, "round %d", round);
        disjoint += truth == SS_DISJOINT;
    }
    cr_expect_gt(disjoint, ROUNDS / 10);
}

Test(lattice, finds_another_solution_if_there_is_one)
{
    enum { ROUNDS = 4000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    int others = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct term terms[LATTICE_MAX_RANK], given[LATTICE_MAX_RANK];
        struct equation equation = {terms};
        draw_equation(random, 8, 3, &equation);
        memcpy(given, terms, equation.count * sizeof *terms);
        bool has_other = count_solutions(&equation, 0, equation.target, 2) == 2, moved = false;
        cr_assert_eq(solve(&equation, OTHER_SOLUTION), has_other ? SS_OVERLAP : SS_DISJOINT, "round %d", round);
        for (int i = 0; i < equation.count; i++)
            moved |= terms[i].value != given[i].value;
        cr_assert_eq(moved, has_other, "round %d", round);
        others += has_other;
    }
    cr_expect(others > ROUNDS / 20 && others < ROUNDS - ROUNDS / 20);
}

Test(lattice, shaving_agrees_with_brute_force)
{
    enum { ROUNDS = 1000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    int shaved[2] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        struct term terms[LATTICE_MAX_RANK];
        struct equation equation = {terms};
        draw_equation(random, 3, 7, &equation);
        equation.target = g_rand_boolean(random) ? equation.slack + 1 : 0; /* a near miss, or a hit */
        for (int i = 0; i < equation.count; i++) {
            terms[i].bound = random_between(random, 32, 80);
            equation.target += terms[i].stride * random_between(random, 0, terms[i].bound - 1);
        }
        struct box box;
        if (!ss_box_init(&box, &equation, ANY_SOLUTION, SS_DEFAULT_WORK))
            continue;
        struct box whole = box;
        bool found = false;
        for (int k = 0; k < equation.count && !found; k++)
            found = ss_box_shave(&box, k, random_between(random, 0, 4));
        enum ss_verdict verdict = found ? SS_OVERLAP : ss_box_search(&box, SS_DEFAULT_WORK);
        cr_assert_eq(verdict, count_solutions(&equation, 0, equation.target, 1) ? SS_OVERLAP : SS_DISJOINT, "round %d",
                     round);
        if (verdict == SS_OVERLAP)
            check_values(&equation);
        shaved[verdict] += memcmp(box.ranges, whole.ranges, sizeof box.ranges) != 0;
    }
    cr_expect(shaved[SS_DISJOINT] > ROUNDS / 20 && shaved[SS_OVERLAP] > ROUNDS / 20);
}

Test(lattice, never_loses_a_corner_of_a_huge_box)
{
    enum { ROUNDS = 1000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int found = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct term terms[LATTICE_MAX_RANK];
        struct equation equation = {terms};
        draw_equation(random, LATTICE_MAX_RANK, (int)random_between(random, 0, 1 << random_between(random, 0, 5)),
                      &equation);
        enum ss_verdict verdict = solve(&equation, ANY_SOLUTION);
        cr_assert_neq(verdict, SS_DISJOINT, "round %d", round);
        found += verdict == SS_OVERLAP;
    }
    cr_expect_gt(found, ROUNDS * 9 / 10);
}
