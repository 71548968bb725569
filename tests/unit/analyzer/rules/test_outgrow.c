#include "tests/unit/analyzer/story.h"

/* The output comes back as one row of `columns`, under the same id. */
static void sum_into(int line, struct tensor output, int64_t columns)
{
    struct tensor resized = with_use(output, STRIDESCOPE_RESULT);
    resized.sizes[1] = columns;
    story_operation(line, "sum", 0, (struct tensor[]){with_use(output, STRIDESCOPE_WRITE | USE_RESIZABLE), resized}, 2);
}

Test(outgrow, an_output_grows_over_its_neighbour)
{
    struct tensor x = ZEROS(1, 6);
    sum_into(__LINE__, COLUMNS(x, 0, 2), 4), FINDS(outgrow, ERROR);
    THE_END();
}

Test(outgrow, an_output_may_shrink)
{
    struct tensor x = ZEROS(1, 6);
    sum_into(__LINE__, COLUMNS(x, 0, 4), 2);
    THE_END();
}

Test(outgrow, an_empty_slice_has_no_room)
{
    struct tensor x = ZEROS(1, 6);
    FILL(x);
    sum_into(__LINE__, COLUMNS(x, 2, 2), 3), FINDS(outgrow, ERROR);
    THE_END();
}

Test(outgrow, scratch_memory_may_be_reused_from_its_start)
{
    struct tensor x = story_make(__LINE__, "empty", TRAIT_MAKES_SCRATCH, NULL, new_storage(1, 6, STORAGE_COUNTED));
    sum_into(__LINE__, COLUMNS(x, 0, 0), 3);
    sum_into(__LINE__, COLUMNS(x, 0, 0), 5);
    THE_END();
}
