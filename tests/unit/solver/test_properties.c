/* Seeded random layouts, through the public functions, against brute force. */
#include <criterion/criterion.h>

#include "tests/unit/solver/oracle.h"

struct population {
    int rounds;
    int min_rank, max_rank;
    int64_t min_size, max_size, max_itemsize, max_stride;
    bool stretch; /* scale both layouts up as far as they go, and move them to an end of the address range */
};

static void draw_view(GRand *random, const struct population *population, struct parsed_view *ret)
{
    int rank = (int)random_between(random, population->min_rank, population->max_rank);
    int64_t itemsize = random_between(random, 1, population->max_itemsize);
    ret->layout = (struct ss_layout){0, itemsize, rank, ret->sizes, ret->strides};
    for (int dim = 0; dim < rank; dim++) {
        ret->sizes[dim] = random_between(random, population->min_size, population->max_size);
        ret->strides[dim] = random_between(random, -population->max_stride, population->max_stride);
    }
}

static int64_t random_address(GRand *random, const struct ss_layout *layout)
{
    int64_t address = layout->offset;
    for (int dim = 0; dim < layout->rank; dim++)
        address += random_between(random, 0, MAX(layout->sizes[dim] - 1, 0)) * layout->strides[dim];
    return address;
}

/* The small changes to the scaled strides keep a common divisor from undoing the stretch. */
static void stretch(GRand *random, struct parsed_view views[2])
{
    int64_t extent = 1;
    for (int i = 0; i < 2; i++) {
        struct ss_span span;
        cr_assert(ss_layout_span(&views[i].layout, &span));
        extent = MAX(extent, MAX(span.end - span.begin, ABS(span.begin) + ABS(span.end)));
    }
    int64_t scale = (INT64_MAX - 1000) / extent;
    bool wide_items = g_rand_boolean(random);
    for (int i = 0; i < 2; i++) {
        views[i].layout.offset *= scale;
        views[i].layout.itemsize *= wide_items ? scale : 1;
        for (int dim = 0; dim < views[i].layout.rank; dim++)
            views[i].strides[dim] = views[i].strides[dim] * scale + random_between(random, -1, 1);
    }
    struct ss_span a, b;
    cr_assert(ss_layout_span(&views[0].layout, &a) && ss_layout_span(&views[1].layout, &b));
    __int128 shift =
        g_rand_boolean(random) ? (__int128)INT64_MAX - MAX(a.end, b.end) : (__int128)INT64_MIN - MIN(a.begin, b.begin);
    for (int i = 0; i < 2; i++)
        views[i].layout.offset = (int64_t)(views[i].layout.offset + shift);
}

/* Returns the true verdict. A starved solver may give up, but never errs. */
static enum ss_verdict compare(GRand *random, const struct ss_layout *a, const struct ss_layout *b, int round)
{
    enum ss_verdict truth = brute_force(a, b);
    cr_assert_eq(solve_checked(a, b, SS_DEFAULT_WORK), truth, "round %d", round);
    enum ss_verdict starved = solve_checked(a, b, random_between(random, 0, 1 << random_between(random, 0, 10)));
    cr_assert(starved == truth || starved == SS_UNDECIDED, "round %d", round);
    return truth;
}

static void check_population(struct population population)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int pairs[2] = {0}, singles[2] = {0};
    for (int round = 0; round < population.rounds; round++) {
        struct parsed_view views[2];
        struct ss_layout *a = &views[0].layout, *b = &views[1].layout;
        draw_view(random, &population, &views[0]);
        draw_view(random, &population, &views[1]);
        /* Two elements just meet, or just miss. */
        int64_t nudge = random_between(random, -2 * b->itemsize, 2 * a->itemsize);
        b->offset = random_address(random, a) - random_address(random, b) + nudge;
        if (population.stretch)
            stretch(random, views);
        pairs[compare(random, a, b, round)]++;
        singles[compare(random, a, NULL, round)]++;
    }
    for (enum ss_verdict verdict = SS_DISJOINT; verdict <= SS_OVERLAP; verdict++)
        cr_expect(pairs[verdict] > 0 && singles[verdict] > 0, "no case was %s", ss_verdict_name(verdict));
}

Test(solver_properties, small_layouts)
{
    check_population((struct population){5000, 0, 4, 0, 5, 4, 24});
}

Test(solver_properties, long_dimensions)
{
    check_population((struct population){1000, 1, 2, 1, 40, 3, 500});
}

Test(solver_properties, unrelated_strides)
{
    check_population((struct population){300, 5, 7, 2, 4, 4, 300000});
}

Test(solver_properties, unrelated_strides_of_high_rank)
{
    check_population((struct population){24, 11, 14, 2, 2, 4, 20000000});
}

Test(solver_properties, small_layouts_at_the_limits)
{
    check_population((struct population){3000, 0, 4, 2, 4, 3, 24, .stretch = true});
}

Test(solver_properties, unrelated_strides_at_the_limits)
{
    check_population((struct population){300, 5, 7, 2, 4, 4, 30000, .stretch = true});
}
