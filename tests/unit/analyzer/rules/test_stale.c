#include "tests/unit/analyzer/story.h"

Test(stale, a_borrower_outlives_the_owner)
{
    struct tensor owner = ZEROS(4, 6), borrowed = BORROW(owner, 0);
    READ(borrowed);
    release(owner);
    READ(borrowed), FINDS(stale, ERROR);
    THE_END();
}

Test(stale, when_a_storage_moves_its_views_follow_and_borrowers_do_not)
{
    struct tensor owner = ZEROS(4, 6), borrowed = BORROW(owner, 0);
    READ(owner);
    owner.record.data += 4096;
    READ(owner);
    READ(borrowed), FINDS(stale, ERROR);
    THE_END();
}

Test(stale, an_address_may_be_used_again)
{
    struct tensor first = ZEROS(4, 6);
    release(first);
    READ(story_make(__LINE__, "zeros", 0, NULL, first));
    THE_END();
}
