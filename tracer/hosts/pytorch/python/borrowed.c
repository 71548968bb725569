#include "tracer/hosts/pytorch/python/borrowed.h"

#include <string.h>

#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/pseudo_operators.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/python/callbacks.h"
#include "tracer/python/frames.h"
#include "tracer/python/methods.h"
#include "tracer/python/ndarray.h"
#include "tracer/python/slots.h"
#include "tracer/record/address_table.h"

enum { BUFFER_STRIDED = 0x18 };

struct ownership {
    enum { OWNER_UNKNOWN, OWNER_ARRAY, OWNER_TENSOR, OWNER_BUFFER } kind;
    PyObject *owner;
    uintptr_t data; /* the storage may be given other memory later */
    bool readonly;
    const struct array *lender; /* or NULL. It can be made writeable later */
};

struct borrowed_storage {
    struct address_entry entry; /* of the storage */
    struct ownership ownership;
};

static struct address_table storages;

static bool holds(const void *data, int64_t bytes, struct ss_span span)
{
    return span.begin >= (intptr_t)data && span.end <= (intptr_t)data + bytes;
}

/* An array that owns its data is dense. One without a longer dimension does not show its item size here. */
static bool array_holds(const struct array *array, struct ss_span span)
{
    int64_t bytes = 0;
    for (int dim = 0; dim < array->rank; dim++)
        if (array->sizes[dim] > 1 && array->sizes[dim] * array->strides[dim] > bytes)
            bytes = array->sizes[dim] * array->strides[dim];
    return !bytes || holds(array->data, bytes, span);
}

static bool tensor_holds(const char *tensor, struct ss_span span)
{
    const char *storage = FIELD(char *, tensor, TENSOR_STORAGE);
    return !storage || holds(FIELD(void *, storage, STORAGE_DATA), FIELD(int64_t, storage, STORAGE_BYTES), span);
}

static bool buffer_holds(PyObject *owner, struct ss_span span)
{
    if (!py.PyGILState_GetThisThreadState())
        return true;
    int state = python_take_gil();
    PyObject *type, *value, *traceback;
    py.PyErr_Fetch(&type, &value, &traceback);
    Py_buffer buffer;
    bool held = py.PyObject_GetBuffer(owner, &buffer, 0) == 0;
    if (held) {
        held = holds(buffer.buf, buffer.len, span);
        py.PyBuffer_Release(&buffer);
    }
    py.PyErr_Restore(type, value, traceback);
    python_release_gil(state);
    return held;
}

static bool owner_holds(const struct ownership *ownership, struct ss_span span)
{
    switch (ownership->kind) {
    case OWNER_ARRAY:
        return array_holds((const struct array *)ownership->owner, span);
    case OWNER_TENSOR:
        return tensor_holds(tensor_of_object(ownership->owner), span);
    case OWNER_BUFFER:
        return buffer_holds(ownership->owner, span);
    default:
        return true;
    }
}

void borrowed_check(struct operand_record *operand)
{
    const struct borrowed_storage *borrowed = address_table_lock(&storages, (const void *)operand->storage);
    if (!borrowed)
        return;
    struct ownership ownership = borrowed->ownership;
    address_table_unlock();

    struct ss_layout layout = operand_layout(operand);
    struct ss_span span;
    if (ownership.data != operand->data || !ss_layout_span(&layout, &span))
        return;
    if (ownership.readonly && !(ownership.lender && ownership.lender->flags & ARRAY_WRITEABLE))
        operand->storage_flags |= STORAGE_READONLY;
    if (span.begin < span.end && !owner_holds(&ownership, span))
        operand->storage_flags |= STORAGE_GONE;
}

void borrowed_forget(const char *storage)
{
    address_table_remove(&storages, storage);
}

static void borrow(const char *tensor, struct ownership ownership, const struct pseudo_operator *conversion)
{
    const char *storage = FIELD(char *, tensor, TENSOR_STORAGE);
    if (!storage || !storage_is_borrowed(storage))
        return;
    borrowed_forget(storage);
    ownership.data = FIELD(uintptr_t, storage, STORAGE_DATA);
    struct borrowed_storage borrowed = {{storage}, ownership};
    address_table_add(&storages, &borrowed.entry, sizeof borrowed);
    report_pseudo_operation(conversion, tensor, NULL);
}

static bool is_array(const PyObject *object)
{
    for (const PyObject *type = object->type; type; type = FIELD(PyObject *, type, TYPE_BASE))
        if (strcmp(FIELD(char *, type, TYPE_NAME), "numpy.ndarray") == 0)
            return true;
    return false;
}

static struct ownership ownership_of_array(PyObject *object)
{
    struct ownership ownership = {.readonly = !(((struct array *)object)->flags & ARRAY_WRITEABLE),
                                  .lender = (void *)object};
    while (object && is_array(object) && !(((struct array *)object)->flags & ARRAY_OWNS_DATA))
        object = ((struct array *)object)->base;
    ownership.owner = object;
    if (object && is_array(object))
        ownership.kind = OWNER_ARRAY;
    else if (tensor_of_object(object))
        ownership.kind = OWNER_TENSOR;
    return ownership;
}

static const struct pseudo_operator from_numpy = {"torch.from_numpy", STRIDESCOPE_RESULT};
static char **(*real_from_numpy)(char **result, PyObject *array, bool warns);

static char **on_from_numpy(char **result, PyObject *array, bool warns)
{
    real_from_numpy(result, array, warns);
    borrow(*result, ownership_of_array(array), &from_numpy);
    return result;
}

/* Asking such an object for its buffer would run the program's code once more. */
static bool exports_through_python(PyObject *object)
{
    PYTHON_OWNED PyObject *method =
        python_is_heap_type(object->type) ? python_attribute(object->type, "__buffer__") : NULL;
    return method && method->type != py.PyWrapperDescr_Type;
}

/* False if the tensor does not lie in the buffer of `object`. */
static bool find_buffer_terms(PyObject *object, const char *storage, struct ownership *ret)
{
    Py_buffer buffer;
    if (py.PyObject_GetBuffer(object, &buffer, BUFFER_STRIDED)) {
        py.PyErr_Clear();
        return false;
    }
    /* PyTorch keeps the exporter alive, which need not be the argument: a PickleBuffer passes the request on. */
    PyObject *exporter = buffer.obj;
    bool is_kept = exporter == object || strcmp(FIELD(char *, object->type, TYPE_NAME), "pickle.PickleBuffer") == 0;
    /* Bytes cannot move, and a memoryview stops its exporter from moving. */
    bool can_move = exporter && is_kept && exporter->type != py.PyMemoryView_Type &&
                    !exports_through_python(exporter) && strcmp(FIELD(char *, exporter->type, TYPE_NAME), "bytes") != 0;
    if (can_move && is_array(exporter))
        *ret = ownership_of_array(exporter);
    else
        *ret = (struct ownership){can_move ? OWNER_BUFFER : OWNER_UNKNOWN, can_move ? exporter : NULL,
                                  .readonly = buffer.readonly};
    intptr_t data = FIELD(intptr_t, storage, STORAGE_DATA);
    bool is_inside = holds(buffer.buf, buffer.len, (struct ss_span){data, data});
    py.PyBuffer_Release(&buffer);
    return is_inside;
}

/* `result` may have been made over the memory of `source`. */
static PyObject *borrow_from(PyObject *source, PyObject *result, const struct pseudo_operator *conversion)
{
    const char *tensor = tensor_of_object(result), *storage = tensor ? FIELD(char *, tensor, TENSOR_STORAGE) : NULL;
    if (!source || !storage || !storage_is_borrowed(storage) || tensor_of_object(source))
        return result;
    struct ownership ownership;
    if (is_array(source))
        borrow(tensor, ownership_of_array(source), conversion);
    else if (!exports_through_python(source) && find_buffer_terms(source, storage, &ownership))
        borrow(tensor, ownership, conversion);
    return result;
}

static PyObject *on_from_buffer(const struct method_call *call)
{
    static const struct pseudo_operator from_buffer = {"torch.frombuffer", STRIDESCOPE_RESULT};
    return borrow_from(method_argument(call, 0, call->hook->context), method_forward(call), &from_buffer);
}

/* Some builds call tensor_from_numpy() through no slot. There the functions that lead to it are hooked instead. */
static PyObject *lend_from_array(PyObject *source, PyObject *result)
{
    return source && is_array(source) ? borrow_from(source, result, &from_numpy) : result;
}

static PyObject *on_array_conversion(const struct method_call *call)
{
    return lend_from_array(method_argument(call, 0, call->hook->context), method_forward(call));
}

typedef PyObject *constructor(PyObject *type, PyObject *arguments, PyObject *keywords);
static constructor *real_new_tensor, *real_new_typed_tensor;

static PyObject *construct(constructor *real, PyObject *type, PyObject *arguments, PyObject *keywords)
{
    struct python_items given = python_items(arguments);
    return lend_from_array(given.count == 1 ? given.items[0] : NULL, real(type, arguments, keywords));
}

static PyObject *on_new_tensor(PyObject *type, PyObject *arguments, PyObject *keywords)
{
    return construct(real_new_tensor, type, arguments, keywords);
}

static PyObject *on_new_typed_tensor(PyObject *type, PyObject *arguments, PyObject *keywords)
{
    return construct(real_new_typed_tensor, type, arguments, keywords);
}

/* Such as torch.FloatTensor. They come after the other objects of torch._C. */
static void hook_typed_constructors(void)
{
    static const char *const types[] = {"BoolTensor", "ByteTensor", "CharTensor", "DoubleTensor", "FloatTensor",
                                        "HalfTensor", "IntTensor",  "LongTensor", "ShortTensor"};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        PyObject *type = python_global("torch", types[i]);
        hook_outcome(types[i], HOOK_REQUIRED,
                     type && hook_slot(type, SLOT_NEW, on_new_typed_tensor, &real_new_typed_tensor));
    }
}

static void hook_array_conversions(void)
{
    static const struct method_row rows[] = {
        {"torch._C._VariableFunctions.from_numpy", on_array_conversion},
        {"torch._C._VariableFunctions.as_tensor", on_array_conversion, "data"},
        {0},
    };
    hook_methods(rows);
    PyObject *type = python_global("torch._C", "TensorBase");
    hook_outcome("torch.Tensor", HOOK_REQUIRED, type && hook_slot(type, SLOT_NEW, on_new_tensor, &real_new_tensor));
    python_when_defined("torch", "FloatTensor", hook_typed_constructors);
}

/* Only a DLManagedTensorVersioned can say so. */
static bool capsule_is_readonly(PyObject *capsule)
{
    enum { FLAGS = 24, READ_ONLY = 1 };
    const char *managed = capsule ? py.PyCapsule_GetPointer(capsule, "dltensor_versioned") : NULL;
    if (!managed)
        py.PyErr_Clear();
    return managed && FIELD(uint64_t, managed, FLAGS) & READ_ONLY;
}

static PyObject *on_from_dlpack(const struct method_call *call)
{
    static const struct pseudo_operator from_dlpack = {"torch.from_dlpack", STRIDESCOPE_RESULT};
    struct ownership ownership = {.readonly = capsule_is_readonly(method_argument(call, 0, NULL))};
    PyObject *result = method_forward(call);
    const char *tensor = tensor_of_object(result);
    if (tensor)
        borrow(tensor, ownership, &from_dlpack);
    return result;
}

static bool is_from_numpy_hooked;

void hook_conversions(void)
{
    static const struct import_hook hooks[] = {
        {"_ZN5torch5utils17tensor_from_numpyEP7_objectb", on_from_numpy, &real_from_numpy, HOOK_OPTIONAL},
        {0},
    };
    static struct import_table table = {hooks, torch_symbol};
    hook_imports(&table);
    is_from_numpy_hooked = table.called;
}

void hook_borrowing(void)
{
    PyObject *functions = python_global("torch._C", "_VariableFunctions");
    hook_method(functions, "frombuffer", on_from_buffer, "buffer");
    hook_method(functions, "asarray", on_from_buffer, "obj");
    hook_method(python_global("torch", "_C"), "_from_dlpack", on_from_dlpack, NULL);
    if (!is_from_numpy_hooked)
        hook_array_conversions();
}
