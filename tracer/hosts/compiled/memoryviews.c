#include "tracer/hosts/compiled/memoryviews.h"

#include "tracer/hosts/compiled/budget.h"
#include "tracer/python/arrays.h"
#include "tracer/python/slots.h"
#include "tracer/python/stack.h"
#include "tracer/record/definitions.h"
#include "tracer/record/operation.h"

enum { WRITES = STRIDESCOPE_WRITE | STRIDESCOPE_MAY_REPEAT | USE_CUT_FROM_VIEW | USE_OBSERVED };
enum { MOST_REPORTED_ITEMS = 4096 };

static int (*real_assign)(PyObject *self, PyObject *key, PyObject *value);

static void select_all(const Py_buffer *buffer, struct operand_record *operand)
{
    operand->offset = (intptr_t)buffer->buf - (int64_t)operand->data;
    operand->rank = (uint8_t)buffer->ndim;
    for (int dim = 0; dim < buffer->ndim; dim++) {
        operand->dims[dim] = buffer->shape[dim];
        operand->dims[buffer->ndim + dim] = buffer->strides[dim];
    }
}

static bool is_plain_index(const PyObject *object)
{
    return object->type == py.PyLong_Type || (object->type != py.PySlice_Type && !python_is_heap_type(object->type));
}

/* Narrows all of the buffer to what `key` has selected. False if that would mean running the program's code again. */
static bool select_by_key(const Py_buffer *buffer, PyObject *key, struct operand_record *operand)
{
    if (key == py._Py_EllipsisObject)
        return true;
    if (key->type == py.PySlice_Type) {
        PyObject *const *bounds = (PyObject *const *)(key + 1);
        ssize_t start, stop, step;
        if (!is_plain_index(bounds[0]) || !is_plain_index(bounds[1]) || !is_plain_index(bounds[2]))
            return false;
        py.PySlice_Unpack(key, &start, &stop, &step);
        operand->dims[0] = py.PySlice_AdjustIndices(buffer->shape[0], &start, &stop, step);
        operand->offset += start * buffer->strides[0];
        operand->dims[1] *= operand->dims[0] > 1 ? step : 1;
        return true;
    }
    struct python_items indices =
        key->type == py.PyTuple_Type ? python_tuple_items(key) : (struct python_items){&key, 1};
    int64_t offset = 0;
    for (int dim = 0; dim < indices.count; dim++) {
        if (!is_plain_index(indices.items[dim]))
            return false;
        ssize_t index = py.PyNumber_AsSsize_t(indices.items[dim], NULL);
        offset += (index < 0 ? index + buffer->shape[dim] : index) * buffer->strides[dim];
    }
    operand->offset += offset;
    operand->rank = 0;
    return true;
}

/* A NULL key stands for any of its elements. */
static __attribute__((noinline)) void report(const struct array_type *type, const Py_buffer *buffer, PyObject *key)
{
    struct batch batch;
    batch_init(&batch);
    struct operand_record *operand = batch_next(&batch);
    if (!python_introduce_array(buffer->obj, operand))
        return;
    if (operand->itemsize != buffer->itemsize)
        operand->kind = STRIDESCOPE_UINT;
    operand->itemsize = (uint32_t)buffer->itemsize;
    select_all(buffer, operand);
    operand->use = key && select_by_key(buffer, key, operand) ? WRITES : WRITES | STRIDESCOPE_PARTIAL;
    batch_add(&batch);

    uint64_t id = id_mix(id_of_kind(RECORD_OPERATOR, (uintptr_t)report), (uintptr_t)type);
    if (!is_defined(id))
        define_operator(id, type->host, 0, (const char *[]){"memoryview.__setitem__", "self"}, 1);
    operation_report(&batch, id, python_stack_from(python_running_frame()));
    budget_note_recorded();
}

/* A loop that does nothing else is reported element by element at first, and then once for all the rest. */
static int on_assign(PyObject *self, PyObject *key, PyObject *value)
{
    int status = real_assign(self, key, value);
    const Py_buffer *buffer = status ? NULL : memoryview_buffer(self);
    const struct array_type *type = buffer && buffer->obj ? python_array_type(buffer->obj) : NULL;
    if (!type)
        return status;
    const void *frame = python_running_frame();
    uint64_t repeats =
        budget_count_repeat(id_mix(id_mix(0, (uintptr_t)buffer->buf), frame ? python_frame_key(frame) : 0));
    if (repeats <= MOST_REPORTED_ITEMS)
        report(type, buffer, repeats < MOST_REPORTED_ITEMS ? key : NULL);
    return status;
}

void hook_memoryviews(void)
{
    hook_outcome("memoryview.__setitem__", HOOK_REQUIRED,
                 hook_slot(py.PyMemoryView_Type, SLOT_SET_ITEM, on_assign, &real_assign));
}
