#include "tests/unit/analyzer/story.h"

Test(selfoverlap, an_update_of_an_expanded_row_depends_on_the_order)
{
    struct tensor rows = EXPAND(ZEROS(1, 6), 4);
    SCALE(rows), FINDS(selfoverlap, ERROR);
    THE_END();
}

Test(selfoverlap, a_fill_and_a_copy_that_repeats_alike_do_not)
{
    struct tensor rows = EXPAND(ZEROS(1, 6), 4);
    FILL(rows);
    COPY(rows, EXPAND(ZEROS(1, 6), 4));
    THE_END();
}
