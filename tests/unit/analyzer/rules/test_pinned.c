#include "tests/unit/analyzer/story.h"

static struct tensor first_row_of_a_large_matrix(int line)
{
    struct tensor large = ZEROS(4096, 1024), row = story_slice(line, large, 0, 0, 1);
    release_view(large);
    return row;
}

Test(pinned, rows_pile_up_and_each_keeps_its_matrix)
{
    struct tensor rows[3];
    int line = __LINE__;
    for (int i = 0; i < 3; i++)
        rows[i] = first_row_of_a_large_matrix(line);
    story_expect(line, "pinned", LEVEL_WARNING);
    READ(rows[0]);
    for (int i = 0; i < 3; i++)
        release(rows[i]);
    THE_END();
}

Test(pinned, a_row_that_is_copied_and_dropped_is_no_leak)
{
    for (int i = 0; i < 10; i++) {
        struct tensor row = first_row_of_a_large_matrix(__LINE__);
        READ(row);
        release(row);
    }
    THE_END();
}

Test(pinned, a_row_lasts_to_the_end)
{
    first_row_of_a_large_matrix(__LINE__), FINDS(pinned, WARNING);
    THE_END();
}

Test(pinned, a_matrix_that_is_still_in_use_is_not_pinned)
{
    for (int i = 0; i < 10; i++)
        READ(ROW(ZEROS(2048, 1024), 0));
    THE_END();
}
