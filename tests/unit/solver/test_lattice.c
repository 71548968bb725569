/* The lattice alone, with no search before or after it to hide a mistake. */
#include <criterion/criterion.h>

#include "core/solver/lattice.h"
#include "tests/unit/solver/oracle.h"

/* A target that a corner of the box reaches, where pruning that is slightly too eager would lose it. */
static void draw_equation(GRand *random, int max_count, int bound_bits, struct equation *ret)
{
    int stride_bits = (int)random_between(random, 4, 59 - bound_bits);
    ret->count = (int)random_between(random, 1, max_count);
    ret->slack = random_between(random, 0, 1LL << random_between(random, 0, MIN(stride_bits / 2, 24)));
    ret->target = g_rand_boolean(random) ? ret->slack : 0;
    for (int i = 0; i < ret->count; i++) {
        struct term *term = &ret->terms[i];
        term->stride = random_between(random, 1, 1LL << stride_bits);
        term->bound = random_between(random, 1, 1LL << random_between(random, 0, bound_bits));
        ret->target += g_rand_boolean(random) ? term->stride * term->bound : 0;
    }
}

static enum ss_verdict solve(const struct equation *equation)
{
    uint64_t work = 20000, sum = 0;
    enum ss_verdict verdict = ss_lattice_solve(equation, &work);
    if (verdict != SS_OVERLAP)
        return verdict;
    for (int i = 0; i < equation->count; i++) {
        cr_assert_leq(equation->terms[i].value, equation->terms[i].bound);
        sum += equation->terms[i].stride * equation->terms[i].value;
    }
    cr_assert(sum <= equation->target && equation->target - sum <= equation->slack);
    return verdict;
}

static bool solvable(const struct equation *equation, int from, uint64_t rest)
{
    if (from == equation->count)
        return rest <= equation->slack;
    const struct term *term = &equation->terms[from];
    for (uint64_t x = 0; x <= term->bound && x * term->stride <= rest; x++)
        if (solvable(equation, from + 1, rest - x * term->stride))
            return true;
    return false;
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
        enum ss_verdict truth = solvable(&equation, 0, equation.target) ? SS_OVERLAP : SS_DISJOINT;
        cr_assert_eq(solve(&equation), truth, "round %d", round);
        disjoint += truth == SS_DISJOINT;
    }
    cr_expect_gt(disjoint, ROUNDS / 10);
}

Test(lattice, never_loses_a_corner_of_a_huge_box)
{
    enum { ROUNDS = 2000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int found = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct term terms[LATTICE_MAX_RANK];
        struct equation equation = {terms};
        draw_equation(random, LATTICE_MAX_RANK, (int)random_between(random, 0, 1 << random_between(random, 0, 5)),
                      &equation);
        enum ss_verdict verdict = solve(&equation);
        cr_assert_neq(verdict, SS_DISJOINT, "round %d", round);
        found += verdict == SS_OVERLAP;
    }
    cr_expect_gt(found, ROUNDS * 9 / 10);
}
