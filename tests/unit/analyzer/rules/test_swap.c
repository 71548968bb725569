#include "tests/unit/analyzer/story.h"

/* What the instructions after a copy say. Positions are lines here. */
#define THEN_STRAIGHT(lines) RECORD(RECORD_AFTER_COPY, HERE, 0, 0, __LINE__ + 1 + (lines), INT32_MAX)
#define PAIRED_WITH_NEXT() RECORD(RECORD_AFTER_COPY, HERE, __LINE__ + 1, __LINE__ + 2, 0, 0)

Test(swap, a_view_was_set_aside_as_if_it_were_a_copy)
{
    struct tensor x = ZEROS(4, 6), aside = ROW(x, 0);
    COPY(ROW(x, 0), ROW(x, 1));
    COPY(ROW(x, 1), aside), FINDS(swap, ERROR);
    THE_END();
}

Test(swap, both_values_were_computed_before_either_was_stored)
{
    struct tensor a = EXPOSED(1, 6), b = EXPOSED(1, 6);
    PAIRED_WITH_NEXT(), COPY(a, b);
    COPY(b, a), FINDS(swap, ERROR);
    THE_END();
}

Test(swap, a_bare_copy_there_and_back_is_a_warning)
{
    struct tensor a = ZEROS(1, 6), b = ZEROS(1, 6);
    THEN_STRAIGHT(1), COPY(a, b);
    COPY(b, a), FINDS(swap, WARNING);
    THE_END();
}

Test(swap, the_best_values_are_saved_in_a_branch_and_restored_after_it)
{
    struct tensor best = ZEROS(1, 6), w = ZEROS(1, 6);
    THEN_STRAIGHT(0), COPY(best, w);
    COPY(w, best);
    THE_END();
}

Test(swap, an_edit_in_between_makes_it_a_restore)
{
    struct tensor x = ZEROS(4, 6), aside = ROW(x, 0);
    COPY(ROW(x, 0), ROW(x, 1));
    SCALE(ROW(x, 1));
    COPY(ROW(x, 1), aside);
    THE_END();
}

Test(swap, untraced_code_may_have_used_the_copy)
{
    struct tensor work = EXPOSED(4, 6), x = EXPOSED(1, 6), aside = ROW(work, 0);
    COPY(ROW(work, 0), x);
    COPY(x, aside);
    THE_END();
}
