/* The host behind <stridescope/annotate.h>: our own tensor core, and any library that describes itself. */
#include <string.h>

#include "tracer/borrow/loans.h"
#include "tracer/record/definitions.h"
#include "tracer/record/frozen.h"
#include "tracer/record/operation.h"
#include "tracer/record/streams.h"
#include "tracer/record/trace.h"
#include "tracer/stack/stack.h"

enum { DLPACK_CPU = 1, MOST_DEVICES = 64, PUBLIC_USES = (STRIDESCOPE_ESCAPES << 1) - 1 };

static const struct blind_spot malformed = {
    "malformed", "an annotation gave a layout that cannot exist",
    "Give a rank from 0 to 64, an item size of at least 1 and sizes that are not negative."};

static uint8_t device_type_of(const struct stridescope_storage *storage)
{
    return storage->device_type == DLPACK_CPU ? 0 : storage->device_type;
}

static bool describe(const struct stridescope_view *view, struct operand_record *operand)
{
    const struct ss_layout *layout = &view->layout;
    const struct stridescope_storage *storage = &view->storage;
    if (layout->rank < 0 || layout->rank > SS_MAX_RANK || layout->itemsize < 1 || layout->itemsize > UINT32_MAX)
        return false;
    *operand = (struct operand_record){
        .view = (uintptr_t)view->id,
        .storage = (uintptr_t)storage->id,
        .data = (uintptr_t)storage->data,
        .storage_bytes = storage->bytes,
        .offset = layout->offset,
        .itemsize = (uint32_t)layout->itemsize,
        .rank = (uint8_t)layout->rank,
        .kind = view->kind,
        .storage_flags = (storage->borrowed ? STORAGE_BORROWED : 0) | (storage->readonly ? STORAGE_READONLY : 0) |
                         (storage->id && storage->bytes ? STORAGE_EXACT : 0),
        .device_type = device_type_of(storage),
        .device_index = storage->device_index,
    };
    for (int dim = 0; dim < layout->rank; dim++) {
        operand->dims[dim] = layout->sizes[dim];
        operand->dims[layout->rank + dim] = layout->strides[dim];
    }
    return true;
}

static __attribute__((noinline)) void define(uint64_t id, const struct stridescope_host *host, const char *name,
                                             unsigned traits, const struct stridescope_operand *operands, size_t count)
{
    const char *texts[1 + OPERATOR_MAX_PARAMETERS] = {name};
    count = count < OPERATOR_MAX_PARAMETERS ? count : OPERATOR_MAX_PARAMETERS;
    for (size_t i = 0; i < count; i++)
        texts[1 + i] = operands[i].name;
    define_operator(id, host, traits, texts, count);
}

/* Each device is named once, at its first operand. */
static void queue(const void *stream, const struct stridescope_operand *operands, size_t count)
{
    uint16_t devices[MOST_DEVICES];
    size_t known = 0;
    for (size_t i = 0; i < count && known < MOST_DEVICES; i++) {
        const struct stridescope_storage *storage = &operands[i].view.storage;
        devices[known] = (uint16_t)(device_type_of(storage) << 8 | storage->device_index);
        size_t first = 0;
        while (devices[first] != devices[known])
            first++;
        if (first == known)
            report_stream(
                (struct stream_record){STREAM_QUEUE, .device = devices[known++], .stream = (uintptr_t)stream});
    }
}

static inline void report(const void *stream, const struct stridescope_host *host, const char *name, unsigned traits,
                          const struct stridescope_operand *operands, size_t count, struct caller caller)
{
    uint64_t id = id_mix(id_of_kind(RECORD_OPERATOR, (uintptr_t)host), (uintptr_t)name ^ (uint64_t)traits << 48);
    for (size_t i = 0; i < count; i++)
        id = id_mix(id, (uintptr_t)operands[i].name);
    if (!is_defined(id))
        define(id, host, name, traits, operands, count);

    uint64_t stack = native_stack(caller);
    struct batch batch;
    batch_init(&batch);
    for (size_t i = 0; i < count; i++) {
        struct operand_record *operand = batch_next(&batch);
        if (!describe(&operands[i].view, operand)) {
            report_unchecked(&malformed, stack);
            continue;
        }
        operand->use = operands[i].use & PUBLIC_USES;
        operand->parameter = (uint8_t)(i < OPERATOR_MAX_PARAMETERS ? i : OPERATOR_MAX_PARAMETERS - 1);
        if (operand->storage_flags & STORAGE_BORROWED)
            loan_see(operand, THIS_CALLER);
        batch_add(&batch);
    }
    if (stream)
        queue(stream, operands, count);
    operation_report(&batch, id, stack);
}

static void on_operation(const struct stridescope_host *host, const char *name, unsigned traits,
                         const struct stridescope_operand *operands, size_t count)
{
    report(NULL, host, name, traits, operands, count, THIS_CALLER);
}

static void on_storage_released(const void *id, const void *data)
{
    loan_end(id, data);
    if (trace_is_open())
        report_storage_released_by(id, data, native_stack(THIS_CALLER));
    else
        report_storage_released(id, data);
}

static void mark(enum mark_kind kind, const struct stridescope_host *host, const struct stridescope_view *view,
                 const char *label, struct caller caller)
{
    union operand_buffer buffer;
    define_host(host, NULL);
    if (describe(view, &buffer.operand))
        report_user_mark(kind, caller, &buffer.operand, label);
    else
        report_unchecked(&malformed, native_stack(caller));
}

static void on_freeze(const struct stridescope_host *host, const struct stridescope_view *view, bool frozen)
{
    mark(frozen ? MARK_FROZEN : MARK_THAWED, host, view, NULL, THIS_CALLER);
}

static void on_name(const struct stridescope_host *host, const struct stridescope_view *view, const char *label)
{
    mark(MARK_NAMED, host, view, label, THIS_CALLER);
}

static void on_delegate(bool begins)
{
    host_depth += begins ? 1 : -1;
}

__attribute__((visibility("default"))) const struct stridescope_tracer stridescope_tracer_v1 = {
    on_operation, report_view_released, on_storage_released, on_freeze, on_name, on_delegate,
};

/* ---- Streams ---- */

static void on_stream_operation(const void *stream, const struct stridescope_host *host, const char *name,
                                unsigned traits, const struct stridescope_operand *operands, size_t count)
{
    report(stream, host, name, traits, operands, count, THIS_CALLER);
}

static void on_stream_name(const void *stream, const char *label)
{
    report_stream_texts((struct stream_record){STREAM_DEFINE, .stream = (uintptr_t)stream}, &label, 1);
}

static void report_order(enum stream_action action, const void *stream, const void *event, uint64_t stack)
{
    report_stream(
        (struct stream_record){action, .stack = stack, .stream = (uintptr_t)stream, .object = (uintptr_t)event});
}

static void on_event_record(const void *event, const void *stream)
{
    report_order(STREAM_RECORD_EVENT, stream, event, 0);
}

static void on_stream_wait(const void *stream, const void *event)
{
    report_order(STREAM_WAIT_EVENT, stream, event, native_stack(THIS_CALLER));
}

static void on_stream_finished(const void *stream)
{
    report_order(STREAM_SYNC_STREAM, stream, NULL, native_stack(THIS_CALLER));
}

static void on_event_finished(const void *event)
{
    report_order(STREAM_SYNC_EVENT, NULL, event, native_stack(THIS_CALLER));
}

static void on_event_released(const void *event)
{
    report_order(STREAM_FORGET_EVENT, NULL, event, 0);
}

__attribute__((visibility("default"))) const struct stridescope_stream_tracer stridescope_stream_tracer_v1 = {
    on_stream_operation, on_stream_name,    on_event_record,   on_stream_wait,
    on_stream_finished,  on_event_finished, on_event_released,
};
