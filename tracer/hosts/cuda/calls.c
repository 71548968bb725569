/* Turns calls of CUDA into records about streams. */
#include <stdio.h>

#include "tracer/hosts/cuda/functions.h"
#include "tracer/record/streams.h"
#include "tracer/stack/stack.h"

/* From CUDA's driver_types.h. */
enum { HANDLE_DEFAULT, HANDLE_LEGACY, HANDLE_PER_THREAD };
enum { HOST_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE, DIRECTION_BY_ADDRESS };
enum { FLAG_NON_BLOCKING = 1, FLAG_EXTERNAL = 1, CONFIG_STREAM_WORD = 4 };

__thread struct cuda_activity cuda_activity;
bool (*cuda_queries_are_allocators)(void);

static atomic_bool is_followed;
static int (*get_current_device)(int *device);

/* The first reason is enough. It is kept until reporting starts. */
static char hiding_reason[200];
static atomic_bool has_reason, are_waits_hidden;

bool cuda_is_followed(void)
{
    return is_followed;
}

static void report_hiding(void)
{
    if (is_followed && are_waits_hidden)
        report_stream_texts((struct stream_record){STREAM_HIDE}, &(const char *){hiding_reason}, 1);
}

void cuda_hide_waits(const char *reason)
{
    if (atomic_exchange(&has_reason, true))
        return;
    snprintf(hiding_reason, sizeof hiding_reason, "%s", reason);
    are_waits_hidden = true;
    report_hiding();
}

void cuda_follow(int (*get_device)(int *device))
{
    if (!get_device)
        cuda_hide_waits("the CUDA runtime is linked statically");
    get_current_device = get_device;
    is_followed = true;
    report_hiding();
}

static int current_device(void)
{
    int device;
    return get_current_device && get_current_device(&device) == 0 ? device : 0;
}

static uint16_t device_number(int device)
{
    return (uint16_t)(DEVICE_TYPE_CUDA << 8 | (device & UINT8_MAX));
}

static void define_stream(uint64_t id, int device, unsigned flags, const char *name)
{
    char label[64];
    snprintf(label, sizeof label, device && *name ? "%s of cuda:%d" : "%s", name, device);
    const char *texts[1 + STREAM_CALL_COUNT] = {label, "wait_stream()", "synchronize()", "record_stream()", "wait()"};
    report_stream_texts((struct stream_record){STREAM_DEFINE, (uint16_t)flags, device_number(device), .stream = id},
                        texts, 1 + STREAM_CALL_COUNT);
}

/* Each device has one legacy stream, and one default stream for each thread. Nothing creates them. */
static uint64_t stream_id(int device, uint64_t handle)
{
    static _Atomic uint64_t defined_legacy;          /* a bit for each device */
    static __thread _Atomic uint64_t defined_thread; /* a later thread may get its address, and continue the stream */
    if (handle > HANDLE_PER_THREAD)
        return handle;
    bool is_legacy = handle != HANDLE_PER_THREAD;
    _Atomic uint64_t *defined = is_legacy ? &defined_legacy : &defined_thread;
    uint64_t id = (uintptr_t)defined ^ (uint64_t)device << 56, bit = device < 64 ? UINT64_C(1) << device : 0;
    if (!(*defined & bit)) {
        define_stream(id, device, is_legacy ? STREAM_IS_BARRIER : STREAM_IS_BLOCKING,
                      is_legacy ? "the default stream" : "");
        *defined |= bit;
    }
    return id;
}

void cuda_queue(int device, uint64_t handle, unsigned flags)
{
    if (is_followed)
        report_stream((struct stream_record){STREAM_QUEUE, (uint16_t)(flags | STREAM_MUST_BE_DEFINED),
                                             device_number(device), .stream = stream_id(device, handle)});
}

static uint64_t handle_of(const struct cuda_call *call)
{
    uint64_t handle = call->function->effect == CUDA_LAUNCHES_WITH_CONFIG
                          ? ((const uint64_t *)call->arguments[0])[CONFIG_STREAM_WORD]
                          : cuda_argument(call, call->function->stream);
    return handle == HANDLE_DEFAULT && call->is_per_thread ? HANDLE_PER_THREAD : handle;
}

static uint64_t stream_of(const struct cuda_call *call)
{
    uint64_t handle = handle_of(call);
    return handle > HANDLE_PER_THREAD ? handle : stream_id(current_device(), handle);
}

static void sight(struct cuda_sighting *sighting, uint64_t handle)
{
    if (sighting->count == SIGHTED_NONE)
        *sighting = (struct cuda_sighting){SIGHTED_ONE, current_device(), handle};
    else if (sighting->handle != handle)
        sighting->count = SIGHTED_SEVERAL;
}

static void report(enum stream_action action, unsigned flags, uint64_t stream, uint64_t object, uint64_t value)
{
    report_stream((struct stream_record){action, (uint16_t)flags, 0, 0, current_stack(), stream, object, value});
}

static void report_object(enum stream_action action, uint64_t object, uint64_t value)
{
    report_stream((struct stream_record){action, .object = object, .value = value});
}

static void report_copy(const struct cuda_call *call, unsigned direction, uint64_t bytes)
{
    if (direction != DEVICE_TO_HOST && direction != DEVICE_TO_DEVICE && bytes)
        report(STREAM_COPY_FROM, 0, stream_of(call), call->arguments[1], bytes);
    if (direction != HOST_TO_DEVICE && direction != DEVICE_TO_DEVICE)
        report(STREAM_COPY_TO, 0, stream_of(call), call->arguments[0], bytes);
}

static void report_device_sync(uint16_t device)
{
    report_stream((struct stream_record){STREAM_SYNC_DEVICE, .device = device});
}

/* What ends is reported first: once the call returns, another thread may be given the same handle. */
void cuda_before_call(const struct cuda_call *call)
{
    char reason[sizeof hiding_reason];
    switch (call->function->effect) {
    case CUDA_HIDES_WAITS:
        snprintf(reason, sizeof reason, "the program calls %s, which can order work unseen", call->function->name);
        cuda_hide_waits(reason);
        break;
    case CUDA_DESTROYS_EVENT:
        report_object(STREAM_FORGET_EVENT, call->arguments[0], 0);
        break;
    case CUDA_FORGETS_GRAPH:
        report_object(STREAM_FORGET_GRAPH, call->arguments[0], 0);
        break;
    case CUDA_UNPINS:
        report_object(STREAM_UNPIN, call->arguments[0], 0);
        __attribute__((fallthrough));
    case CUDA_FREES:
        /* Freeing waits for the device. */
        if (call->arguments[0])
            report_device_sync(0);
        break;
    default:
        break;
    }
}

static uint64_t word_at(uint64_t address)
{
    return address ? *(const uint64_t *)address : 0;
}

void cuda_after_call(const struct cuda_call *call, bool has_succeeded)
{
    const uint64_t *arguments = call->arguments;
    enum cuda_effect effect = call->function->effect;
    /* A capture that fails ends too. A query that says "not ready" orders nothing. */
    if (effect == CUDA_ENDS_CAPTURE)
        report(STREAM_END_CAPTURE, 0, stream_of(call), has_succeeded ? word_at(arguments[1]) : 0, 0);
    if (!has_succeeded)
        return;
    unsigned option = (unsigned)cuda_argument(call, call->function->option);
    unsigned external = option & FLAG_EXTERNAL ? STREAM_IS_EXTERNAL : 0;
    switch (effect) {
    case CUDA_CREATES_STREAM:
        define_stream(word_at(arguments[0]), current_device(), option & FLAG_NON_BLOCKING ? 0 : STREAM_IS_BLOCKING, "");
        break;
    case CUDA_RECORDS_EVENT:
        report_stream((struct stream_record){STREAM_RECORD_EVENT, (uint16_t)external, .stream = stream_of(call),
                                             .object = arguments[0]});
        break;
    case CUDA_WAITS_EVENT:
        sight(&cuda_activity.made_to_wait, handle_of(call));
        report(STREAM_WAIT_EVENT, external, stream_of(call), arguments[1], 0);
        break;
    case CUDA_SYNCS_EVENT:
        report(STREAM_SYNC_EVENT, 0, 0, arguments[0], 0);
        break;
    case CUDA_QUERIES_EVENT:
        report(STREAM_SYNC_EVENT,
               cuda_queries_are_allocators && cuda_queries_are_allocators() ? STREAM_BY_ALLOCATOR : 0, 0, arguments[0],
               0);
        break;
    case CUDA_TIMES_EVENTS:
        report(STREAM_SYNC_EVENT, 0, 0, arguments[1], 0);
        report(STREAM_SYNC_EVENT, 0, 0, arguments[2], 0);
        break;
    case CUDA_COPIES_AND_WAITS:
    case CUDA_SYNCS_STREAM:
        if (option != DEVICE_TO_DEVICE)
            report(STREAM_SYNC_STREAM, 0, stream_of(call), 0, 0);
        break;
    case CUDA_SYNCS_DEVICE:
        report_device_sync(device_number(current_device()));
        break;
    case CUDA_SYNCS_ALL:
        report_device_sync(0);
        break;
    case CUDA_ALLOCATES_PINNED:
        report_object(STREAM_PIN, word_at(arguments[0]), arguments[1]);
        break;
    case CUDA_PINS:
        report_object(STREAM_PIN, arguments[0], arguments[1]);
        break;
    case CUDA_COPIES:
        report_copy(call, option, arguments[2]);
        break;
    case CUDA_COPIES_TO_DEVICE:
        report_copy(call, HOST_TO_DEVICE, arguments[2]);
        break;
    case CUDA_COPIES_TO_HOST:
        report_copy(call, DEVICE_TO_HOST, arguments[2]);
        break;
    case CUDA_COPIES_ROWS:
        /* Its bytes are not one run. All that is kept is that it may wait. */
        report_copy(call, option, 0);
        break;
    case CUDA_LAUNCHES:
    case CUDA_LAUNCHES_WITH_CONFIG:
        sight(&cuda_activity.launched, handle_of(call));
        break;
    case CUDA_BEGINS_CAPTURE:
        report(STREAM_BEGIN_CAPTURE, 0, stream_of(call), 0, 0);
        break;
    case CUDA_COPIES_GRAPH:
        report_object(STREAM_COPY_GRAPH, word_at(arguments[0]), arguments[1]);
        break;
    case CUDA_UPDATES_GRAPH:
        report_object(STREAM_COPY_GRAPH, arguments[0], arguments[1]);
        break;
    case CUDA_REPLAYS:
        report(STREAM_REPLAY, 0, stream_of(call), arguments[0], 0);
        break;
    default:
        break;
    }
}
