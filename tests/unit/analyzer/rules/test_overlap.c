#include "tests/unit/analyzer/story.h"

Test(overlap, a_shift_reads_what_it_has_written)
{
    struct tensor x = ZEROS(4, 6);
    COPY(ROWS(x, 1, 4), ROWS(x, 0, 3)), FINDS(overlap, ERROR);
    THE_END();
}

Test(overlap, columns_interleave_but_do_not_meet)
{
    struct tensor x = ZEROS(4, 6);
    COPY(COLUMNS(x, 0, 3), COLUMNS(x, 3, 6));
    THE_END();
}

Test(overlap, only_an_elementwise_input_may_be_the_output)
{
    struct tensor x = ZEROS(4, 4);
    OPERATION("add", 0, WRITES(x), ELEMENTWISE(x));
    OPERATION("matmul", 0, WRITES(x), READS(x)), FINDS(overlap, ERROR);
    THE_END();
}

Test(overlap, is_seen_through_a_storage_that_borrows)
{
    struct tensor x = ZEROS(4, 6), twin = BORROW(x, 0);
    COPY(ROWS(x, 1, 4), ROWS(twin, 0, 3)), FINDS(overlap, ERROR);
    THE_END();
}

Test(overlap, a_refused_call_has_written_nothing)
{
    struct tensor x = ZEROS(4, 4);
    struct {
        struct begin_record begin;
        struct tensor operands[2];
    } call = {{story_operator("matmul", 0), HERE}, {WRITES(x), READS(x)}};
    story_record(RECORD_BEGIN, 0, &call, sizeof call);
    story_record(RECORD_REFUSED, 0, NULL, 0);
    THE_END();
}

Test(overlap, a_loop_in_order_may_shift_towards_the_front)
{
    unsigned in_order = STRIDESCOPE_READ | STRIDESCOPE_MAY_BE_OUTPUT | STRIDESCOPE_IN_ORDER;
    struct tensor x = ZEROS(4, 6), front = ROWS(x, 0, 3), back = ROWS(x, 1, 4);
    OPERATION("copy", 0, WRITES(front), with_use(back, in_order));
    OPERATION("copy", 0, WRITES(back), with_use(front, in_order)), FINDS(overlap, ERROR);
    OPERATION("copy", 0, WRITES(front), ELEMENTWISE(back)), FINDS(overlap, ERROR);
    THE_END();
}
