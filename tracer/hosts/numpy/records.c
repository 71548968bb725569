#include "tracer/hosts/numpy/records.h"

#include "tracer/hosts/numpy/deferred.h"
#include "tracer/hosts/numpy/hooks.h"
#include "tracer/hosts/numpy/tracked.h"
#include "tracer/python/slots.h"
#include "tracer/record/refcounts.h"

static PyObject *record_type;

const struct record *as_record(PyObject *object)
{
    const struct record *record = (const void *)object;
    if (FIELD(ssize_t, object->type, TYPE_BASICSIZE) < (ssize_t)sizeof *record ||
        !python_is_instance(object, record_type))
        return NULL;
    return !(record->flags & ARRAY_OWNS_DATA) && as_array(record->base) ? record : NULL;
}

OUT_OF_LINE void call_add_record(struct numpy_call *call, int parameter, unsigned use, const struct record *record)
{
    struct operand_record *operand = batch_next(&call->batch);
    struct part part = {record_layout(record), dtype_kind(record->dtype)};
    describe_operand((const struct array *)record->base, &part, false, operand);
    operand->view = track(record) ? (uintptr_t)record : 0;
    operand->use = (uint16_t)use;
    operand->parameter = (uint8_t)parameter;
    /* It may hold a view and not the owner, whose count then says nothing. */
    refcounts_forget((const void *)operand->storage);
    batch_add(&call->batch);
}

static void (*real_dealloc)(struct record *record);

static void on_dealloc(struct record *record)
{
    struct tracked *entry = tracked_find(record);
    if (entry) {
        report_view_released(record);
        untrack(entry);
    }
    real_dealloc(record);
}

bool hook_records(void)
{
    record_type = python_global("numpy", "void");
    return record_type && FIELD(ssize_t, record_type, TYPE_BASICSIZE) >= (ssize_t)sizeof(struct record) &&
           hook_slot(record_type, SLOT_DEALLOC, on_dealloc, &real_dealloc);
}
