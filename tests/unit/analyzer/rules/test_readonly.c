#include "tests/unit/analyzer/story.h"

Test(readonly, the_owner_forbids_writes)
{
    struct tensor borrowed = BORROW(ZEROS(4, 6), STORAGE_READONLY);
    READ(borrowed);
    FILL(borrowed), FINDS(readonly, ERROR);
    THE_END();
}

Test(readonly, a_frozen_column_is_safe_from_every_alias_until_it_is_thawed)
{
    struct tensor x = ZEROS(4, 6), column = COLUMN(x, 1);
    MARK(MARK_FROZEN, 0, column);
    FILL(COLUMN(x, 2));
    FILL(ROW(BORROW(x, 0), 3)), FINDS(readonly, ERROR);
    MARK(MARK_THAWED, 0, column);
    FILL(x);
    THE_END();
}

Test(readonly, a_write_to_unknown_elements_is_unchecked)
{
    struct tensor x = ZEROS(4, 6);
    MARK(MARK_FROZEN, 0, ROW(x, 1));
    OPERATION("scatter", 0, with_use(x, STRIDESCOPE_WRITE | STRIDESCOPE_PARTIAL));
    story_end(1);
}

Test(readonly, a_write_may_be_observed_only_after_the_call)
{
    struct tensor x = ZEROS(4, 6), written = with_use(x, USE_OBSERVED | STRIDESCOPE_WRITE);
    MARK(MARK_FROZEN, 0, x);
    RECORD(RECORD_BEGIN, story_operator("kernel", 0), HERE), FINDS(readonly, ERROR);
    story_record(RECORD_END, 0, &written, sizeof written);
    THE_END();
}
