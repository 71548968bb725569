#include "tracer/record/operation.h"

#include <signal.h>
#include <stdlib.h>

#include "tracer/process/test_name.h"
#include "tracer/python/holders/holders.h"
#include "tracer/record/frozen.h"
#include "tracer/record/trace.h"

__thread int host_depth;
void (*_Atomic operation_listener)(const struct batch *operands);
void (*_Atomic release_listener)(const void *id);
bool (*host_is_starting)(void);
void (*_Atomic before_shared_write)(const struct operand_record *written);

void batch_spill(struct batch *batch)
{
    trace_append(RECORD_OPERANDS, 0, batch->words + BEGIN_WORDS, batch->used - BEGIN_WORDS);
    batch->used = BEGIN_WORDS;
    batch->spilled = true;
}

static bool is_suspicious_write(const struct batch *batch, const struct operand_record *written)
{
    struct ss_layout layout = operand_layout(written);
    struct ss_span span, other_span;
    if (!ss_layout_span(&layout, &span) || span.begin == span.end)
        return false;
    batch_for_each(other, batch) {
        struct ss_layout other_layout = operand_layout(other);
        if (other != written && ss_layout_span(&other_layout, &other_span) && ss_spans_meet(span, other_span))
            return true;
    }
    return !strides_nest(&layout);
}

bool batch_is_suspicious(const struct batch *batch)
{
    batch_for_each(operand, batch)
        if (operand->use & STRIDESCOPE_WRITE && is_suspicious_write(batch, operand))
            return true;
    return batch->spilled;
}

static HOT_PATH OUT_OF_LINE void begin(struct batch *batch, uint64_t operator_id, uint64_t stack, unsigned flags)
{
    if (atomic_load_explicit(&test_name_needs_polling, memory_order_relaxed))
        test_name_poll();
    void (*listener)(const struct batch *) = atomic_load_explicit(&operation_listener, memory_order_relaxed);
    if (listener)
        listener(batch);
    if (!batch->is_noticed)
        holders_notice(batch, operator_id, stack);
    batch->words[0] = operator_id;
    batch->words[1] = stack;
    if (__builtin_expect(!trace_halts(), 1) || !batch_is_suspicious(batch))
        trace_append(RECORD_BEGIN, flags, batch->words, batch->used);
    else if (trace_verdict_is_halt(trace_append(RECORD_BEGIN, flags | BEGIN_WAITS, batch->words, batch->used)))
        raise(SIGTRAP);
}

void operation_report(struct batch *batch, uint64_t operator_id, uint64_t stack)
{
    begin(batch, operator_id, stack, BEGIN_IS_WHOLE);
}

void operation_begin(struct batch *batch, uint64_t operator_id, uint64_t stack)
{
    begin(batch, operator_id, stack, 0);
}

/* An operation that forks ends in both processes, but began only in the parent's stream. */
void operation_end(struct batch *results)
{
    if (trace_is_open())
        trace_append(RECORD_END, 0, results->words + BEGIN_WORDS, results->used - BEGIN_WORDS);
}

void operation_refused(void)
{
    if (trace_is_open())
        trace_append(RECORD_REFUSED, 0, "", 0);
}

void report_mark(enum mark_kind kind, uint64_t stack, uint64_t value, const struct operand_record *operand,
                 const char *text)
{
    struct {
        struct mark_record mark;
        union operand_buffer buffer;
    } record;
    if (kind == MARK_STORAGE_SEEN)
        frozen_notice_storage(operand);
    record.mark = (struct mark_record){kind, stack, value};
    operand_copy(&record.buffer.operand, operand);
    trace_append_texts(RECORD_MARK, &record, sizeof record.mark + operand_bytes(operand), &text, 1);
}

static inline void tell_of_release(const void *id)
{
    holders_notice_release(id);
    void (*listener)(const void *) = atomic_load_explicit(&release_listener, memory_order_relaxed);
    if (listener)
        listener(id);
}

HOT_PATH void report_view_released(const void *id)
{
    frozen_forget_view(id);
    tell_of_release(id);
    uint64_t body[] = {(uintptr_t)id};
    if (trace_is_open())
        trace_append(RECORD_VIEW_RELEASED, 0, body, 1);
}

HOT_PATH void report_storage_released(const void *id, const void *data)
{
    frozen_forget_storage(id);
    tell_of_release(id);
    uint64_t body[] = {(uintptr_t)id, (uintptr_t)data};
    if (trace_is_open())
        trace_append(RECORD_STORAGE_RELEASED, 0, body, 2);
}

void report_storage_released_by(const void *id, const void *data, uint64_t stack)
{
    frozen_forget_storage(id);
    uint64_t body[] = {(uintptr_t)id, (uintptr_t)data, stack};
    trace_append(RECORD_STORAGE_RELEASED, 0, body, 3);
}

void report_unchecked(const struct blind_spot *spot, uint64_t stack)
{
    struct unchecked_record record = {stack};
    const char *texts[] = {spot->kind, spot->message, spot->advice};
    trace_append_texts(RECORD_UNCHECKED, &record, sizeof record, texts, 3);
}
