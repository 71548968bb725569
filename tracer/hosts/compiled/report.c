/* Records a call into compiled code whose uses are settled. */
#include <stdio.h>

#include "tracer/hosts/compiled/budget.h"
#include "tracer/hosts/compiled/strides.h"
#include "tracer/python/holders/holders.h"
#include "tracer/python/stack.h"
#include "tracer/record/definitions.h"
#include "tracer/record/selection_writer.h"
#include "tracer/record/trace.h"

void compiled_call_name(struct compiled_call *call)
{
    if (call->facts.has_names)
        return;
    call->facts.has_names = true;
    *call->name = '\0';
    FOR_EACH_OPERAND(operand, call)
        *operand->name = '\0';
    if (!call->facts.find_names)
        return;
    PyObject *type, *value, *traceback;
    py.PyErr_Fetch(&type, &value, &traceback);
    call->facts.find_names(call);
    py.PyErr_Restore(type, value, traceback);
}

static const struct stridescope_host *host_of(const struct compiled_call *call)
{
    return call->facts.host ?: call->operands->type->host;
}

static __attribute__((noinline)) void define(struct compiled_call *call, uint64_t id)
{
    const char *texts[1 + OPERATOR_MAX_PARAMETERS];
    size_t count = 0;
    compiled_call_name(call);
    texts[0] = *call->name ? call->name : "compiled code";
    FOR_EACH_OPERAND(operand, call) {
        if (!*operand->name)
            snprintf(operand->name, sizeof operand->name, "argument %d", operand->facts.position + 1);
        while (count <= operand->buffer.operand.parameter)
            texts[++count] = operand->name;
    }
    define_operator(id, host_of(call), 0, texts, count);
}

/* A function's address can pass to another, but hardly while one line is calling it. */
static uint64_t operator_of(const struct compiled_call *call, const void *frame)
{
    uint64_t id = id_mix(id_of_kind(RECORD_OPERATOR, call->facts.identity), (uintptr_t)host_of(call));
    FOR_EACH_OPERAND(operand, call)
        if (operand == call->operands || operand->buffer.operand.parameter != operand[-1].buffer.operand.parameter)
            id = id_mix(id, (uint64_t)operand->facts.position);
    return id_mix(id, frame ? python_frame_key(frame) : 0);
}

static uint64_t signature_of(const struct compiled_call *call, uint64_t id)
{
    FOR_EACH_OPERAND(operand, call) {
        const struct operand_record *record = &operand->buffer.operand;
        id = id_mix(id, (record->data + (uint64_t)record->offset) ^ (uint64_t)record->use << 48);
        for (int i = 0; i < 2 * record->rank; i++)
            id = id_mix(id, (uint64_t)record->dims[i]);
        for (int i = 0; operand->facts.lists_changes && i < operand->own.changes.count; i++)
            id = id_mix(id_mix(id, (uint64_t)operand->own.changes.runs[i].begin),
                        (uint64_t)operand->own.changes.runs[i].end);
    }
    return id;
}

static void prepare_operands(struct compiled_call *call)
{
    const struct array_type *prepared = NULL;
    FOR_EACH_OPERAND(operand, call) {
        struct operand_record *record = &operand->buffer.operand, place = *record;
        const struct array_type *type = operand->type;
        if (operand->facts.is_gone)
            continue;
        if (type->prepare)
            prepared = type;
        if (operand->object) {
            if (type->prepare)
                type->prepare(operand->object, !operand->facts.owns_object && !operand->facts.evidence, record);
            else
                type->describe(operand->object, record);
            record->use |= place.use;
            record->parameter = place.parameter;
            record->item = place.item;
        }
        if (operand->facts.is_writer && operand->facts.is_readonly && !call->facts.is_crowded &&
            !holders_is_broadcast(record))
            record->storage_flags |= STORAGE_READONLY;
    }
    if (prepared)
        prepared->flush();
}

static __attribute__((noinline)) void report_changes(const struct compiled_operand *operand)
{
    const struct changes *changes = &operand->own.changes;
    struct ss_layout layout = layout_of(operand);
    struct selection_writer writer;
    selection_writer_start(&writer, &operand->buffer.operand,
                           (struct ss_layout){0, 1, 1, &(int64_t){1}, &layout.itemsize});
    ((struct selection_record *)writer.words)->flags = SELECTION_OF_RUNS;
    for (const struct ss_span *run = changes->runs; run < changes->runs + changes->count; run++) {
        selection_writer_add(&writer, run->begin - layout.offset);
        selection_writer_add(&writer, (run->end - run->begin) / layout.itemsize);
    }
    selection_writer_flush(&writer);
}

static __attribute__((noinline)) void report_operation(const struct compiled_call *call, uint64_t id, uint64_t stack)
{
    struct batch batch;
    batch_init(&batch);
    FOR_EACH_OPERAND(operand, call) {
        if (operand->facts.is_gone)
            continue;
        operand_copy(batch_next(&batch), &operand->buffer.operand);
        batch_add(&batch);
    }
    if (call->facts.before_report)
        call->facts.before_report(call);
    operation_report(&batch, id, stack);
}

static __attribute__((noinline)) void report_evidence(const struct compiled_operand *operand, uint64_t id,
                                                      uint64_t stack)
{
    const struct operand_record *view = &operand->buffer.operand;
    size_t view_words = operand_words(view);
    struct {
        struct misuse_record fixed;
        uint64_t operands[2 * OPERAND_MAX_WORDS];
    } record = {{stack, id, operand->facts.evidence, operand->facts.stray_byte}};
    size_t words = sizeof record.fixed / sizeof(uint64_t) + view_words;
    memcpy(record.operands, view, view_words * sizeof(uint64_t));
    if (operand->facts.is_undeclared_write)
        trace_append(RECORD_UNDECLARED_WRITE, 0, &record, words);
    if (!operand->facts.evidence)
        return;
    struct operand_record *assumed = memcpy(record.operands + view_words, view, view_words * sizeof(uint64_t));
    assumed->view = 0;
    assumed->use = 0;
    assumed_layout(operand, assumed->dims + view->rank);
    trace_append(RECORD_STRIDES_IGNORED, 0, &record, words + view_words);
}

bool compiled_call_report(struct compiled_call *call)
{
    bool writes = false, has_evidence = false, is_any_left = false;
    FOR_EACH_OPERAND(operand, call) {
        writes |= operand->facts.is_writer;
        has_evidence |= operand->facts.evidence || operand->facts.is_undeclared_write;
        is_any_left |= !operand->facts.is_gone;
    }
    bool is_operation = !call->facts.operator_id || writes;
    if (!is_any_left || (!is_operation && !has_evidence))
        return false;
    const void *frame = python_frame(python_thread());
    uint64_t id = call->facts.operator_id ?: operator_of(call, frame);
    /* Work on a device is ordered by its stream, so there each repeat counts. */
    if (!has_evidence && !is_on_device(call->operands) &&
        budget_count_repeat(id_mix(signature_of(call, id), call->facts.stack_hash)) >= MOST_IDLE_REPEATS)
        return false;

    if (!call->facts.operator_id && !is_defined(id))
        define(call, id);
    uint64_t stack = call->facts.stack ?: python_stack_from(frame);
    prepare_operands(call);
    FOR_EACH_OPERAND(operand, call)
        if (operand->facts.lists_changes)
            report_changes(operand);
    if (is_operation)
        report_operation(call, id, stack);
    FOR_EACH_OPERAND(operand, call)
        if (!operand->facts.is_gone && (operand->facts.evidence || operand->facts.is_undeclared_write))
            report_evidence(operand, id, stack);
    budget_note_recorded();
    return true;
}
