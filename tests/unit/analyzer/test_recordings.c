/*
 * Replays recordings from a real GPU, made with PyTorch 2.11 and CUDA 13.0 on an H100. Each row of one is a call of the
 * CUDA runtime that succeeded, or the beginning or end of an operator. Calls go through the tracer's cuda host.
 *
 * The expected lines come from an independent checker that was run on the same recordings. Those in timm 1.0.29 and
 * transformers 5.17 are real bugs: with the GPU slowed down, both libraries gave wrong results.
 */
#include <jansson.h>
#include <zlib.h>

#include "analyzer/result/document.h"
#include "tests/unit/analyzer/story.h"
#include "tracer/hosts/cuda/functions.h"
#include "tracer/record/trace.h"
#include "tracer/stack/stack.h"

/* ---- What the cuda host needs of the tracer ---- */

uint64_t trace_append(enum record_kind kind, unsigned flags, const void *body, size_t words)
{
    story_record(kind, flags, body, words * sizeof(uint64_t));
    return 1;
}

void trace_append_texts(enum record_kind kind, const void *fixed, size_t fixed_bytes, const char *const *texts,
                        size_t count)
{
    g_autoptr(GByteArray) body = g_byte_array_append(g_byte_array_new(), fixed, (guint)fixed_bytes);
    for (size_t i = 0; i < count; i++)
        g_byte_array_append(body, (const guint8 *)texts[i], (guint)strlen(texts[i]) + 1);
    story_record(kind, 0, body->data, body->len);
}

uint64_t current_stack(void)
{
    return 0;
}

static int get_device(int *device)
{
    return *device = 0;
}

/* ---- Rows ---- */

static uint64_t number_at(const json_t *list, size_t index)
{
    return (uint64_t)json_integer_value(json_array_get(list, index));
}

static json_t *read_rows(const char *name)
{
    g_autofree char *path = g_strdup_printf("%s/%s.jsonl.gz", RECORDINGS_PATH, name);
    gzFile file = gzopen(path, "r");
    cr_assert_not_null(file, "%s", path);
    json_t *rows = json_array();
    static char line[1 << 16];
    while (gzgets(file, line, sizeof line))
        cr_assert_eq(json_array_append_new(rows, json_loads(line, 0, NULL)), 0, "%s", line);
    gzclose(file);
    return rows;
}

/* The recordings do not have the creation of streams. PyTorch's do not block. */
static void create_stream(uint64_t handle)
{
    struct cuda_call call;
    cr_assert(cuda_find_function("cudaStreamCreateWithPriority", &call));
    call.arguments[0] = (uintptr_t)&handle;
    call.arguments[1] = 1;
    if (handle)
        cuda_after_call(&call, true);
}

static void call_runtime(const json_t *row)
{
    struct cuda_call call;
    cr_assert(cuda_find_function(text_of(row, "call"), &call), "%s is not followed", text_of(row, "call"));
    for (size_t i = 0; i < CUDA_MOST_ARGUMENTS; i++)
        call.arguments[i] = number_at(json_object_get(row, "arguments"), i);
    /* Where a function returns something through a pointer, the recording has the value. */
    enum cuda_effect effect = call.function->effect;
    uint64_t *argument = &call.arguments[effect == CUDA_ENDS_CAPTURE], returned = *argument;
    if (effect == CUDA_ALLOCATES_PINNED || effect == CUDA_COPIES_GRAPH || effect == CUDA_ENDS_CAPTURE)
        *argument = (uintptr_t)&returned;
    cuda_before_call(&call);
    cuda_after_call(&call, true);
}

/* An operand is [use, is on the GPU, address, item size, sizes, strides]. It is known only by its address. */
static void append_operand(GByteArray *body, const json_t *operand)
{
    const json_t *sizes = json_array_get(operand, 4), *strides = json_array_get(operand, 5);
    bool writes = *json_string_value(json_array_get(operand, 0)) == 'w';
    struct operand_record record = {
        .data = number_at(operand, 2),
        .itemsize = (uint32_t)number_at(operand, 3),
        .use = writes ? STRIDESCOPE_WRITE | STRIDESCOPE_MAY_REPEAT : STRIDESCOPE_READ | STRIDESCOPE_MAY_OVERLAP,
        .rank = (uint8_t)json_array_size(sizes),
        .device_type = json_is_true(json_array_get(operand, 1)) ? DEVICE_TYPE_CUDA : 0,
    };
    g_byte_array_append(body, (const guint8 *)&record, sizeof record);
    for (size_t i = 0; i < 2U * record.rank; i++) {
        uint64_t value = i < record.rank ? number_at(sizes, i) : number_at(strides, i - record.rank);
        g_byte_array_append(body, (const guint8 *)&value, sizeof value);
    }
}

/* The nearest row of the same thread that has `key`. */
static const json_t *partner(const json_t *rows, size_t index, int step, const char *key)
{
    int64_t thread = number_of(json_array_get(rows, index), "thread");
    for (const json_t *row; (row = json_array_get(rows, index += (size_t)step));)
        if (number_of(row, "thread") == thread && json_object_get(row, key))
            return row;
    cr_assert_fail("an operator has no %s", key);
    return NULL;
}

static void begin_operator(const json_t *row, const json_t *operands)
{
    int line = (int)strtol(strrchr(text_of(row, "at"), ':') + 1, NULL, 10);
    struct begin_record begin = {story_operator(text_of(row, "begin"), 0), story_stack(line)};
    g_autoptr(GByteArray) body = g_byte_array_append(g_byte_array_new(), (const guint8 *)&begin, sizeof begin);
    for (size_t i = 0; i < json_array_size(operands); i++)
        append_operand(body, json_array_get(operands, i));
    story_record(RECORD_BEGIN, 0, body->data, body->len);
    cuda_activity = (struct cuda_activity){0};
}

static void end_operator(const json_t *begin, const json_t *operands)
{
    bool is_handed_off = g_str_has_prefix(text_of(begin, "begin"), "c10d.") && cuda_activity.made_to_wait.count;
    uint64_t stream = is_handed_off ? cuda_activity.made_to_wait.handle : (uint64_t)number_of(begin, "stream");
    bool is_on_gpu = false;
    for (size_t i = 0; i < json_array_size(operands); i++)
        is_on_gpu |= json_is_true(json_array_get(json_array_get(operands, i), 1));
    create_stream(stream);
    if (is_on_gpu)
        cuda_queue(0, stream, 0);
    story_record(RECORD_END, 0, "", 0);
}

static void replay(const char *name, const int *lines)
{
    json_t *rows = read_rows(name);
    cuda_follow(get_device);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        on_thread(1 + (uint32_t)number_of(row, "thread"));
        if (json_object_get(row, "begin"))
            begin_operator(row, json_object_get(partner(rows, i, 1, "end"), "end"));
        else if (json_object_get(row, "end"))
            end_operator(partner(rows, i, -1, "begin"), json_object_get(row, "end"));
        else
            call_runtime(row);
    }
    json_decref(rows);
    for (; *lines; lines++)
        story_expect(*lines, "streamrace", LEVEL_ERROR);
    THE_END();
}

/* The lines that race, and then 0. */
#define RECORDING(name, ...)                       \
    Test(recordings, name)                         \
    {                                              \
        replay(#name, (const int[]){__VA_ARGS__}); \
    }

RECORDING(bad_streamrace_block_reused_without_record_stream, 12, 0)
RECORDING(bad_streamrace_collective_not_waited_for, 11, 0)
RECORDING(bad_streamrace_host_reads_before_copy, 10, 0)
RECORDING(bad_streamrace_side_stream_starts_early, 11, 0)
RECORDING(bad_streamrace_staging_buffer_refilled, 8, 0)
RECORDING(bad_streamrace_streams_share_a_halo, 12, 0)
RECORDING(real_offloaded_cache, 85, 86, 0)
RECORDING(real_timm_prefetcher, 141, 0)

/* These two break other rules, which need to know the tensors and not only their addresses. */
RECORDING(bad_any_graph_output_collected, 0)
RECORDING(bad_stale_graph_input_rebound, 0)

RECORDING(ok_backward_across_streams, 0)
RECORDING(ok_collective_waited_for, 0)
RECORDING(ok_graph_output_cloned, 0)
RECORDING(ok_item_waits_for_earlier_copy, 0)
RECORDING(ok_staging_buffers_with_events, 0)
RECORDING(ok_streams_take_alternate_columns, 0)
RECORDING(ok_streams_wait_and_record, 0)
RECORDING(real_ddp, 0)
RECORDING(real_fsdp1, 0)
RECORDING(real_fsdp2, 0)
RECORDING(real_fsdp2_offload, 0)
RECORDING(real_graphed, 0)
RECORDING(real_loader, 0)
RECORDING(real_lstm, 0)
RECORDING(real_save_on_cpu, 0)
