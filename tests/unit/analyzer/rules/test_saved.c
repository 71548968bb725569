#include "tests/unit/analyzer/story.h"

static void backward(int line, uint64_t sequence, struct tensor tensor)
{
    story_mark(line, MARK_UNPACKED, sequence - 1, tensor);
    story_operation(line, "backward", 0, (struct tensor[]){READS(tensor)}, 1);
    story_record(RECORD_UNPACKS_END, 0, NULL, 0);
}

#define SAVE(sequence, tensor) MARK(MARK_SAVED, sequence, tensor)
#define BACKWARD(sequence, tensor) backward(__LINE__, sequence, tensor)
#define HOLDS(hash, tensor) MARK(MARK_CONTENTS, hash, tensor)

Test(saved, a_write_between_forward_and_backward)
{
    struct tensor w = ZEROS(4, 6);
    SAVE(1, w);
    SCALE(w), FINDS(saved, ERROR);
    BACKWARD(1, w);
    THE_END();
}

Test(saved, a_training_loop_writes_after_backward)
{
    struct tensor w = ZEROS(4, 6);
    for (uint64_t step = 1; step < 4; step++) {
        SAVE(step, w);
        BACKWARD(step, w);
        SCALE(w);
    }
    THE_END();
}

Test(saved, a_write_harms_only_the_saves_before_it)
{
    struct tensor w = ZEROS(4, 6), v = ZEROS(4, 6);
    SAVE(1, w), SAVE(1, v);
    SCALE(w);
    SCALE(v), FINDS(saved, ERROR);
    SAVE(2, w), SAVE(2, v);
    BACKWARD(2, w);
    BACKWARD(1, v);
    THE_END();
}

Test(saved, a_write_that_changes_no_byte_is_harmless)
{
    struct tensor w = ZEROS(4, 6);
    SAVE(1, w);
    HOLDS(7, w), SCALE(w);
    HOLDS(7, w), BACKWARD(1, w);
    THE_END();
}

Test(saved, the_write_that_changed_the_bytes_is_blamed)
{
    struct tensor w = ZEROS(4, 6);
    SAVE(1, w);
    HOLDS(7, w), SCALE(w), FINDS(saved, ERROR);
    SAVE(2, w);
    HOLDS(8, w), SCALE(w);
    HOLDS(8, w), BACKWARD(1, w);
    THE_END();
}

Test(saved, a_tensor_that_backward_does_not_read_may_be_written)
{
    struct tensor w = ZEROS(4, 6);
    SAVE(1, w);
    SCALE(w);
    MARK(MARK_UNPACKED, 0, w);
    story_record(RECORD_UNPACKS_END, 0, NULL, 0);
    READ(w);
    THE_END();
}
