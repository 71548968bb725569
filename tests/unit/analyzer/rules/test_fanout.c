#include "tests/unit/analyzer/story.h"

Test(fanout, two_outputs_share_a_row)
{
    struct tensor x = ZEROS(4, 6);
    OPERATION("minmax", 0, WRITES(ROWS(x, 0, 2)), WRITES(ROWS(x, 2, 4)));
    OPERATION("minmax", 0, WRITES(ROWS(x, 0, 2)), WRITES(ROWS(x, 1, 3))), FINDS(fanout, ERROR);
    THE_END();
}

Test(fanout, is_found_among_many_operands)
{
    struct tensor x = ZEROS(4, 40), columns[41];
    for (int i = 0; i < 41; i++)
        columns[i] = UPDATES(COLUMN(x, i % 40));
    story_operation(__LINE__, "foreach", 0, columns, 40);
    story_operation(__LINE__, "foreach", 0, columns, 41), FINDS(fanout, ERROR);
    THE_END();
}
