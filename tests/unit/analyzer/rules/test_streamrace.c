#include "tests/unit/analyzer/story.h"
#include "trace/streams.h"

enum { MAIN = 1, SIDE, THIRD, EVENT = 11, OTHER_EVENT, GRAPH = 21, EXECUTABLE };
enum { GPU = 2 << 8 };

static void write_record(struct stream_record record)
{
    story_record(RECORD_STREAM, 0, &record, sizeof record);
}

#define STREAM(action, ...) write_record((struct stream_record){STREAM_##action, .stack = HERE, __VA_ARGS__})
#define ON(queue) STREAM(QUEUE, .device = GPU, .stream = queue)
#define RECORD_EVENT(event, queue) STREAM(RECORD_EVENT, .stream = queue, .object = event)
#define WAIT_EVENT(queue, event) STREAM(WAIT_EVENT, .stream = queue, .object = event)
#define WAIT_STREAM(queue, other) RECORD_EVENT(EVENT, other), WAIT_EVENT(queue, EVENT)
#define SYNC(queue) STREAM(SYNC_STREAM, .stream = queue)
#define BYTES_OF(tensor) .object = (tensor).record.data, .value = (tensor).record.storage_bytes

static struct tensor on_gpu(struct tensor tensor)
{
    tensor.record.device_type = GPU >> 8;
    return tensor;
}

/* A new storage, at the address of `former`. */
static struct tensor in_place_of(struct tensor former)
{
    struct tensor tensor = on_gpu(new_storage(former.sizes[0], former.sizes[1], STORAGE_COUNTED));
    tensor.record.data = former.record.data;
    return tensor;
}

#define MAKE(tensor) story_make(__LINE__, "full", 0, NULL, tensor)
#define EMPTY(rows, columns) MAKE(on_gpu(new_storage(rows, columns, STORAGE_COUNTED)))

Test(streamrace, a_stream_reads_what_another_may_still_write)
{
    struct tensor x = EMPTY(4, 4);
    ON(MAIN), FILL(x);
    ON(SIDE), READ(x), FINDS(streamrace, ERROR);
    THE_END();
}

Test(streamrace, one_missing_wait_gives_one_finding)
{
    struct tensor x = EMPTY(4, 4);
    ON(MAIN), READ(x);
    ON(MAIN), FILL(x);
    ON(SIDE), SCALE(x), FINDS(streamrace, ERROR);
    ON(SIDE), FILL(x);
    THE_END();
}

Test(streamrace, two_reads_do_not_race)
{
    struct tensor x = EMPTY(4, 4);
    ON(MAIN), READ(x);
    ON(SIDE), READ(x);
    THE_END();
}

Test(streamrace, order_passes_through_a_third_stream_and_through_the_host)
{
    struct tensor x = EMPTY(4, 4);
    ON(MAIN), FILL(x);
    WAIT_STREAM(THIRD, MAIN), WAIT_STREAM(SIDE, THIRD);
    ON(SIDE), SCALE(x);
    SYNC(SIDE);
    ON(MAIN), READ(x);
    THE_END();
}

Test(streamrace, an_event_stands_for_the_work_before_its_last_recording)
{
    struct tensor x = EMPTY(4, 4), y = EMPTY(4, 4);
    ON(MAIN), FILL(x);
    RECORD_EVENT(EVENT, MAIN);
    ON(MAIN), FILL(y);
    WAIT_EVENT(SIDE, EVENT);
    ON(SIDE), READ(x);
    ON(SIDE), READ(y), FINDS(streamrace, ERROR);
    RECORD_EVENT(EVENT, THIRD);
    WAIT_EVENT(THIRD, EVENT);
    ON(THIRD), READ(x), FINDS(streamrace, ERROR);
    THE_END();
}

Test(streamrace, columns_whose_spans_cross_are_told_apart)
{
    struct tensor x = EMPTY(8, 6);
    ON(MAIN), SCALE(new_view(x, 0, 8, 0, 3));
    ON(SIDE), SCALE(new_view(x, 0, 8, 3, 3));
    ON(SIDE), READ(new_view(x, 7, 1, 2, 2)), FINDS(streamrace, ERROR);
    THE_END();
}

Test(streamrace, an_indexed_access_races_only_with_one_that_covers_it)
{
    struct tensor x = EMPTY(8, 6);
    ON(MAIN), OPERATION("gather", 0, with_use(x, STRIDESCOPE_READ | STRIDESCOPE_PARTIAL));
    ON(SIDE), FILL(new_view(x, 0, 4, 0, 6));
    ON(SIDE), FILL(x), FINDS(streamrace, ERROR);
    THE_END();
}

Test(streamrace, a_block_is_reused_while_a_stream_still_reads_it)
{
    struct tensor x = EMPTY(4, 4);
    ON(SIDE), READ(x);
    release(x);
    STREAM(QUEUE, .flags = STREAM_ONLY_ALLOCATES, .device = GPU, .stream = MAIN);
    release(MAKE(in_place_of(x)));
    ON(MAIN), MAKE(in_place_of(x)), FINDS(streamrace, ERROR);
    THE_END();
}

Test(streamrace, what_an_allocator_happens_to_learn_only_makes_reuse_safe)
{
    struct tensor freed = EMPTY(4, 4), kept = EMPTY(4, 4), resized = EMPTY(4, 4), shrunk = resized;
    shrunk.record.data = shrunk.record.storage_bytes = 0;
    ON(SIDE), OPERATION("add", 0, READS(freed), READS(kept), READS(resized));
    RECORD_EVENT(EVENT, SIDE);
    release(freed);
    MARK(MARK_STORAGE_SEEN, 0, new_view(shrunk, 0, 0, 0, 0));
    STREAM(SYNC_EVENT, .flags = STREAM_BY_ALLOCATOR, .object = EVENT);
    ON(MAIN), MAKE(in_place_of(freed));
    ON(MAIN), FILL(resized);
    ON(MAIN), FILL(kept), FINDS(streamrace, ERROR);
    THE_END();
}

Test(streamrace, the_host_must_wait_for_a_copy_of_pinned_memory_only)
{
    struct tensor pinned = ZEROS(4, 4), pageable = ZEROS(4, 4);
    STREAM(PIN, BYTES_OF(pinned));
    STREAM(COPY_FROM, .stream = MAIN, BYTES_OF(pageable));
    STREAM(COPY_FROM, .stream = MAIN, BYTES_OF(pinned));
    FILL(pageable);
    READ(pinned);
    FILL(pinned), FINDS(streamrace, ERROR);
    STREAM(COPY_TO, .stream = MAIN, BYTES_OF(pageable));
    FILL(pinned);
    THE_END();
}

Test(streamrace, a_race_is_only_listed_once_waits_may_be_hidden)
{
    struct tensor x = EMPTY(4, 4);
    struct {
        struct stream_record record;
        char text[8];
    } hide = {{STREAM_HIDE}, "why"};
    story_record(RECORD_STREAM_TEXT, 0, &hide, sizeof hide);
    ON(MAIN), FILL(x);
    WAIT_STREAM(SIDE, MAIN);
    ON(SIDE), READ(x);
    ON(THIRD), READ(x);
    story_end(1);
}

Test(streamrace, captured_work_runs_at_each_replay_on_its_stream)
{
    struct tensor x = EMPTY(4, 4);
    STREAM(BEGIN_CAPTURE, .stream = THIRD);
    ON(THIRD), SCALE(x);
    ON(MAIN), READ(x);
    STREAM(END_CAPTURE, .stream = THIRD, .object = GRAPH);
    STREAM(COPY_GRAPH, .object = EXECUTABLE, .value = GRAPH);
    STREAM(FORGET_GRAPH, .object = GRAPH);
    ON(MAIN), FILL(x);
    STREAM(REPLAY, .stream = MAIN, .object = EXECUTABLE);
    STREAM(REPLAY, .stream = SIDE, .object = EXECUTABLE), FINDS(streamrace, ERROR);
    THE_END();
}

Test(streamrace, the_branches_of_a_capture_must_be_ordered_too)
{
    struct tensor x = EMPTY(4, 4), y = EMPTY(4, 4);
    STREAM(BEGIN_CAPTURE, .stream = MAIN);
    WAIT_STREAM(SIDE, MAIN);
    ON(SIDE), FILL(x);
    ON(SIDE), FILL(y);
    ON(MAIN), READ(x), FINDS(streamrace, ERROR);
    WAIT_STREAM(MAIN, SIDE);
    STREAM(END_CAPTURE, .stream = MAIN, .object = GRAPH);
    STREAM(REPLAY, .stream = MAIN, .object = GRAPH);
    ON(SIDE), READ(y), FINDS(streamrace, ERROR);
    THE_END();
}

Test(streamrace, a_replay_records_an_external_event)
{
    struct tensor x = EMPTY(4, 4);
    STREAM(BEGIN_CAPTURE, .stream = MAIN);
    ON(MAIN), FILL(x);
    STREAM(RECORD_EVENT, .flags = STREAM_IS_EXTERNAL, .stream = MAIN, .object = OTHER_EVENT);
    STREAM(END_CAPTURE, .stream = MAIN, .object = GRAPH);
    STREAM(REPLAY, .stream = MAIN, .object = GRAPH);
    WAIT_EVENT(SIDE, OTHER_EVENT);
    ON(SIDE), READ(x);
    THE_END();
}

Test(streamrace, a_replay_is_stale_without_its_input_but_not_without_pooled_tensors)
{
    struct tensor input = EMPTY(4, 4);
    STREAM(BEGIN_POOL);
    struct tensor pooled = EMPTY(4, 4);
    STREAM(END_POOL);
    STREAM(BEGIN_CAPTURE, .stream = SIDE);
    struct tensor temporary = EMPTY(4, 4);
    ON(SIDE), OPERATION("add", 0, WRITES(temporary), READS(input), READS(pooled));
    STREAM(END_CAPTURE, .stream = SIDE, .object = GRAPH);
    release(temporary), release(pooled);
    STREAM(REPLAY, .stream = MAIN, .object = GRAPH);
    release(input);
    STREAM(REPLAY, .stream = MAIN, .object = GRAPH), FINDS(stale, ERROR);
    THE_END();
}

Test(streamrace, a_replay_is_a_write_for_the_other_rules)
{
    struct tensor x = EMPTY(4, 4);
    STREAM(BEGIN_CAPTURE, .stream = SIDE);
    ON(SIDE), FILL(x);
    STREAM(END_CAPTURE, .stream = SIDE, .object = GRAPH);
    MARK(MARK_FROZEN, 0, x);
    STREAM(REPLAY, .stream = MAIN, .object = GRAPH), FINDS(readonly, ERROR);
    THE_END();
}

static struct tensor entry(struct tensor tensor, uint32_t item)
{
    tensor.record.item = item;
    return READS(tensor);
}

#define REPLAY() STREAM(REPLAY, .stream = MAIN, .object = GRAPH)
#define STACK_TWICE(tensor) OPERATION("stack", 0, entry(tensor, 1), entry(tensor, 2))

Test(streamrace, an_output_that_is_listed_once_for_each_unread_replay_is_a_snapshot)
{
    struct tensor out = EMPTY(4, 4);
    STREAM(BEGIN_CAPTURE, .stream = SIDE);
    ON(SIDE), FILL(out);
    STREAM(END_CAPTURE, .stream = SIDE, .object = GRAPH);
    REPLAY(), STACK_TWICE(out);
    REPLAY(), READ(out), REPLAY(), STACK_TWICE(out);
    REPLAY(), REPLAY(), REPLAY(), STACK_TWICE(out);
    REPLAY();
    REPLAY(), FINDS(snapshot, ERROR);
    STACK_TWICE(out);
    THE_END();
}

Test(streamrace, a_host_that_never_waits_leaves_only_the_latest_accesses)
{
    enum { ROWS_WRITTEN = 20000 };
    struct tensor x = EMPTY(ROWS_WRITTEN, 2);
    for (int row = 0; row < ROWS_WRITTEN; row++)
        ON(MAIN), FILL(new_view(x, row, 1, 0, 2));
    ON(SIDE), READ(new_view(x, ROWS_WRITTEN - 16385, 1, 0, 2));
    ON(SIDE), READ(new_view(x, ROWS_WRITTEN - 16384, 1, 0, 2)), FINDS(streamrace, ERROR);
    THE_END();
}
