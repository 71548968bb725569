#include "tests/unit/analyzer/story.h"

Test(parking, a_storage_that_was_idle_among_very_many_is_judged_as_before)
{
    struct tensor by_id = ZEROS(4, 4), by_address = ZEROS(4, 4), lender = ZEROS(4, 4), frozen = ZEROS(4, 4);
    FILL(by_id);
    MARK(MARK_FROZEN, 0, frozen);
    struct {
        struct begin_record begin;
        struct tensor result;
    } call = {{story_operator("zeros", 0), HERE}};
    for (int i = 0; i < 50000; i++) {
        call.result = with_use(new_storage(1, 1, STORAGE_COUNTED), STRIDESCOPE_RESULT);
        story_record(RECORD_BEGIN, BEGIN_IS_WHOLE, &call, sizeof call);
    }

    struct tensor aside = ROW(by_id, 0);
    COPY(ROW(by_id, 0), ROW(by_id, 1));
    COPY(ROW(by_id, 1), aside), FINDS(swap, ERROR);
    MARK(MARK_FROZEN, 0, BORROW(by_address, 0));
    FILL(by_address), FINDS(readonly, ERROR);
    struct tensor borrowed = BORROW(lender, 0);
    release(lender);
    READ(borrowed), FINDS(stale, ERROR);
    FILL(frozen), FINDS(readonly, ERROR);
    THE_END();
}
