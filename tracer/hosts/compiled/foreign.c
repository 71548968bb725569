#include "tracer/hosts/compiled/foreign.h"

#include <dlfcn.h>
#include <stdio.h>

#include "tracer/hosts/compiled/addresses.h"
#include "tracer/hosts/compiled/extensions.h"
#include "tracer/hosts/compiled/names.h"
#include "tracer/python/slots.h"

/* Where an object of each library has the address of its value, or for a cffi pointer the value itself. */
enum { CTYPES_ADDRESS = 16, CFFI_ADDRESS = 24 };

/* A larger array or structure is taken for data. */
enum { MOST_SEARCHED_BYTES = 512 };

static PyObject *ctypes_value_type, *cffi_value_type;

/* What C gets of a value: its bytes, and their address unless it is a number or a pointer. */
struct c_value {
    const char *bytes;
    ssize_t size;
    char format; /* as in the struct module, for a number */
    bool is_by_address;
};

static bool read_ctypes_value(PyObject *object, struct c_value *value)
{
    Py_buffer buffer;
    enum { WITH_FORMAT_AND_SHAPE = 0xc };
    if (py.PyObject_GetBuffer(object, &buffer, WITH_FORMAT_AND_SHAPE)) {
        py.PyErr_Clear();
        return false;
    }
    const char *format = buffer.format ? buffer.format + strspn(buffer.format, "<>") : "B";
    *value = (struct c_value){buffer.buf, buffer.len, *format, buffer.ndim > 0 || *format == 'T'};
    py.PyBuffer_Release(&buffer);
    return true;
}

static bool read_value(PyObject *object, struct c_value *value)
{
    if (cffi_value_type && python_is_instance(object, cffi_value_type)) {
        *value = (struct c_value){(const char *)object + CFFI_ADDRESS, sizeof(void *), 'P'};
        return true;
    }
    if (!ctypes_value_type)
        return false;
    if (python_is_instance(object, ctypes_value_type))
        return read_ctypes_value(object, value);
    /* What byref() returns, and NumPy's `a.ctypes`. */
    const char *name = FIELD(char *, object->type, TYPE_NAME);
    bool is_reference = strcmp(name, "CArgObject") == 0 || strcmp(name, "_ctypes.CArgObject") == 0;
    if (!is_reference && strcmp(name, "_ctypes") != 0)
        return false;
    PYTHON_OWNED PyObject *held = python_attribute(object, is_reference ? "_obj" : "_data");
    if (!held || !python_is_instance(held, ctypes_value_type) || !read_ctypes_value(held, value))
        return false;
    value->is_by_address |= is_reference;
    return true;
}

static int64_t word_at(const char *bytes)
{
    int64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static bool holds_floats(const struct c_value *value)
{
    return strchr("efdgFDZ", value->format);
}

void foreign_gather(struct gathering *gathering, PyObject *object)
{
    struct c_value value;
    if (!read_value(object, &value) || (value.is_by_address && gather_address(gathering, (intptr_t)value.bytes)) ||
        value.size > MOST_SEARCHED_BYTES || holds_floats(&value))
        return;
    for (ssize_t at = 0; at + (ssize_t)sizeof(int64_t) <= value.size; at += sizeof(int64_t))
        gather_address(gathering, word_at(value.bytes + at));
}

bool foreign_gather_numbers(struct compiled_call *call, PyObject *object)
{
    struct c_value value;
    if (!read_value(object, &value))
        return false;
    if (value.size > MOST_SEARCHED_BYTES || holds_floats(&value))
        return true;
    /* Which fields a structure has is not known, so whatever may be a stride counts as unknown. */
    if (value.format == 'T') {
        call->facts.has_unknown_arguments = true;
        return true;
    }
    ssize_t size = strchr("iI", value.format)     ? 4
                   : strchr("hH", value.format)   ? 2
                   : strchr("bBc?", value.format) ? 1
                                                  : 8;
    for (ssize_t at = 0; at + size <= value.size; at += size) {
        int64_t number = 0;
        memcpy(&number, value.bytes + at, (size_t)size);
        add_number(call, size == 4 ? (int32_t)number : number);
    }
    return true;
}

static void name_foreign_function(struct compiled_call *call)
{
    const struct method_call *method = call->facts.callee;
    const void *function = (const void *)call->facts.identity;
    Dl_info symbol = {0};
    /* libc picks these among variants that have no exported name. */
    const char *name = function == (void *)memset ? "memset" : function == (void *)memmove ? "memmove" : NULL;
    /* Each of cffi's objects is called "<cdata>". */
    if (!name && method->hook->context == &ctypes_value_type &&
        copy_text_attribute(method->self, "__name__", call->name, sizeof call->name))
        return;
    if (!name && dladdr(function, &symbol) && symbol.dli_saddr == function)
        name = symbol.dli_sname;
    snprintf(call->name, sizeof call->name, "%s", name ?: "a C function");
}

/* ctypes.cast() is a foreign function too, which only makes a pointer of the type that it is given. */
static bool is_cast(struct method_arguments arguments)
{
    return arguments.positional.count == 3 && python_is_instance(arguments.positional.items[2], py.PyType_Type);
}

static PyObject *on_foreign_call(const struct method_call *method)
{
    struct method_arguments arguments = method_arguments(method);
    struct gathering gathering = {.passes_addresses = true};
    if (*array_types && !generated_code_stack && !is_cast(arguments))
        gather_arguments(&gathering, arguments);
    if (!gathering.call)
        return method_forward(method);
    bool is_cffi = method->hook->context == &cffi_value_type;
    void *function =
        is_cffi ? FIELD(void *, method->self, CFFI_ADDRESS) : *FIELD(void **, method->self, CTYPES_ADDRESS);
    gathering.call->facts.identity = (uintptr_t)function;
    gathering.call->facts.find_names = name_foreign_function;
    gathering.call->facts.tolerates_overlap = function == (void *)memmove;
    return call_and_report(method, &gathering);
}

static PyObject *on_from_buffer(const struct method_call *method)
{
    struct python_items arguments = method_arguments(method).positional;
    for (ssize_t i = 0; i < arguments.count; i++)
        addresses_remember(behind_memoryview(arguments.items[i]));
    return method_forward(method);
}

static void name_assignment(struct compiled_call *call)
{
    snprintf(call->name, sizeof call->name, "an assignment through a C pointer");
    snprintf(call->operands->name, sizeof call->operands->name, "its target");
}

/* `pointer[i] = value` may reach any element, so it is compared like a call. */
static int assign_through(PyObject *pointer, void *key, PyObject *value, int (*real)(PyObject *, void *, PyObject *))
{
    struct gathering gathering = {0};
    if (remembered_count && !generated_code_stack)
        foreign_gather(&gathering, pointer);
    struct compiled_call *call = gathered_call(&gathering);
    if (!call)
        return real(pointer, key, value);
    call->facts.identity = (uintptr_t)assign_through;
    call->facts.find_names = name_assignment;
    FOR_EACH_OPERAND(operand, call)
        operand->facts.is_guess = true;
    compiled_call_begin(call);
    int status = real(pointer, key, value);
    compiled_call_end(call, status == 0);
    return status;
}

static int (*real_pointer_assign)(PyObject *, void *, PyObject *), (*real_array_assign)(PyObject *, void *, PyObject *),
    (*real_cffi_assign)(PyObject *, void *, PyObject *);

static int on_pointer_assign(PyObject *pointer, void *index, PyObject *value)
{
    return assign_through(pointer, index, value, real_pointer_assign);
}

static int on_array_assign(PyObject *array, void *key, PyObject *value)
{
    return assign_through(array, key, value, real_array_assign);
}

static int on_cffi_assign(PyObject *pointer, void *key, PyObject *value)
{
    return assign_through(pointer, key, value, real_cffi_assign);
}

void hook_ctypes(PyObject *module)
{
    PYTHON_OWNED PyObject *function_type = python_attribute(module, "CFuncPtr");
    PYTHON_OWNED PyObject *array_type = python_attribute(module, "Array");
    PYTHON_OWNED PyObject *pointer_type = python_attribute(module, "_Pointer");
    bool is_whole = function_type && array_type && pointer_type;
    if (ctypes_value_type || !hook_outcome("ctypes", HOOK_REQUIRED, is_whole) || !is_whole)
        return;
    ctypes_value_type = python_attribute(function_type, "__base__");
    hook_outcome("calls and assignments of ctypes", HOOK_REQUIRED,
                 hook_call_slot(function_type, on_foreign_call, &ctypes_value_type) &&
                     hook_slot(pointer_type, SLOT_SET_SEQUENCE_ITEM, on_pointer_assign, &real_pointer_assign) &&
                     hook_slot(array_type, SLOT_SET_ITEM, on_array_assign, &real_array_assign));
    hook_method(array_type->type, "from_buffer", on_from_buffer, NULL);
}

static PyObject *(*real_library_attribute)(PyObject *library, PyObject *name);

/* A module that cffi has compiled makes each function when it is first asked for. */
static PyObject *on_library_attribute(PyObject *library, PyObject *name)
{
    PyObject *found = real_library_attribute(library, name);
    if (found && found->type == py.PyCFunction_Type)
        hook_extension_function(found);
    return found;
}

static PyObject *on_cffi_memmove(const struct method_call *method)
{
    struct gathering gathering = {0};
    gather_arguments(&gathering, method_arguments(method));
    if (!gathering.call)
        return method_forward(method);
    gathering.call->facts.identity = (uintptr_t)method->hook;
    gathering.call->facts.find_names = name_c_function;
    gathering.call->facts.tolerates_overlap = true;
    return call_and_report(method, &gathering);
}

void hook_cffi(PyObject *module)
{
    PYTHON_OWNED PyObject *library_type = python_attribute(module, "Lib");
    PYTHON_OWNED PyObject *interface_type = python_attribute(module, "FFI");
    if (cffi_value_type)
        return;
    cffi_value_type = python_attribute(module, "_CDataBase");
    hook_outcome("calls and assignments of cffi", HOOK_REQUIRED,
                 cffi_value_type && library_type &&
                     hook_call_slot(cffi_value_type, on_foreign_call, &cffi_value_type) &&
                     hook_slot(cffi_value_type, SLOT_SET_ITEM, on_cffi_assign, &real_cffi_assign) &&
                     hook_slot(library_type, SLOT_GET_ATTRIBUTE, on_library_attribute, &real_library_attribute));
    PyObject *const owners[] = {module, interface_type};
    for (size_t i = 0; i < sizeof owners / sizeof *owners; i++) {
        hook_method(owners[i], "from_buffer", on_from_buffer, NULL);
        hook_method(owners[i], "memmove", on_cffi_memmove, NULL);
    }
}
