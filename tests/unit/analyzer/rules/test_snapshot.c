#include "tests/unit/analyzer/story.h"

static struct tensor listed(struct tensor tensor, uint32_t item)
{
    tensor.record.item = item;
    return READS(tensor);
}

Test(snapshot, a_tensor_is_restored_from_a_view_of_itself)
{
    struct tensor weights = ZEROS(2, 3);
    struct tensor best = ALIAS(weights);
    SCALE(weights), FINDS(snapshot, ERROR);
    COPY(weights, best);
    THE_END();
}

Test(snapshot, a_view_that_was_written_itself_may_be_copied_back)
{
    struct tensor weights = ZEROS(2, 3);
    struct tensor master = ALIAS(weights);
    SCALE(master);
    COPY(weights, master);
    THE_END();
}

Test(snapshot, a_list_has_views_from_before_and_after_a_write)
{
    struct tensor state = ZEROS(2, 3);
    struct tensor first = ROW(state, 0);
    SCALE(state), FINDS(snapshot, ERROR);
    struct tensor second = ROW(state, 0);
    OPERATION("stack", 0, listed(first, 1), listed(second, 2));
    THE_END();
}

Test(snapshot, a_list_of_views_from_one_moment_is_a_repetition)
{
    struct tensor state = ZEROS(2, 3);
    SCALE(state);
    struct tensor first = ROW(state, 0);
    struct tensor second = ROW(state, 0);
    OPERATION("stack", 0, listed(first, 1), listed(second, 2));
    THE_END();
}
