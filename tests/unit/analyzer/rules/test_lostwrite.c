#include "tests/unit/analyzer/story.h"

/* What the instructions say of this line's result. Positions are lines here. */
static void result_use(int line, enum result_fate fate, uint64_t uses, int last_use)
{
    struct result_use_record record = {
        story_stack(line), fate, {line, line + 1}, uses, {last_use, last_use + !!last_use}};
    story_record(RECORD_RESULT_USE, 0, &record, sizeof record);
}

#define DISCARDED_BY_NEXT() result_use(__LINE__, RESULT_DISCARDED, 0, __LINE__ + 1)
#define ONLY_ASSIGNED_TO() result_use(__LINE__, RESULT_NAMED, 0, 0)
#define USED_IN(lines) result_use(__LINE__, RESULT_NAMED, 1, __LINE__ + (lines))

Test(lostwrite, a_copy_that_never_had_a_name_is_an_error)
{
    struct tensor x = ZEROS(4, 6), flat;
    DISCARDED_BY_NEXT(), flat = RESHAPE(x);
    FILL(flat), FINDS(lostwrite, ERROR);
    release(flat);
    THE_END();
}

Test(lostwrite, a_copy_that_is_read_is_not_lost)
{
    struct tensor x = ZEROS(4, 6), flat = RESHAPE(x);
    FILL(flat);
    READ(flat);
    release(flat);
    READ(x);
    THE_END();
}

Test(lostwrite, a_function_reshapes_its_argument_and_the_caller_reads_the_original)
{
    struct tensor x = ZEROS(4, 6), flat = RESHAPE(COLUMNS(x, 0, 4));
    FILL(flat), FINDS(lostwrite, WARNING);
    release(flat);
    READ(x);
    THE_END();
}

Test(lostwrite, nothing_shows_that_the_original_was_meant)
{
    struct tensor x = ZEROS(4, 6), flat = RESHAPE(x);
    FILL(flat);
    release(flat);
    THE_END();
}

Test(lostwrite, a_branch_that_did_not_run_would_have_read_it)
{
    struct tensor x = ZEROS(4, 6), image;
    USED_IN(2), image = RESHAPE(x);
    SCALE(image);
    READ(x);
    release(image);
    THE_END();
}

Test(lostwrite, exposed_memory_needs_proof_that_nothing_read_it)
{
    struct tensor x = EXPOSED(4, 6), unknown = RESHAPE(x), proven;
    ONLY_ASSIGNED_TO(), proven = RESHAPE(x);
    FILL(unknown);
    FILL(proven), FINDS(lostwrite, WARNING);
    READ(x);
    THE_END();
}
