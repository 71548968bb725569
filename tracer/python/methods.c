#include "tracer/python/methods.h"

#include <limits.h>

#include "tracer/arch/arch.h"

static struct method_hook hooks[METHOD_STUB_COUNT];
static int hook_count;

extern const char method_stubs[METHOD_STUB_COUNT][STUB_BYTES] __attribute__((visibility("hidden")));

/* No convention has more than five arguments, so each hook's stub passes its number as the sixth. */
PyObject *method_dispatch(PyObject *self, void *a, void *b, void *c, void *d, int number);

__attribute__((used)) PyObject *method_dispatch(PyObject *self, void *a, void *b, void *c, void *d, int number)
{
    return hooks[number].handler(&(struct method_call){&hooks[number], self, {a, b, c, d}});
}

static PyMethodDef *definition_of(const PyObject *callable)
{
    /* A property's getter lies where a method's function does. */
    if (callable && (callable->type == py.PyMethodDescr_Type || callable->type == py.PyGetSetDescr_Type))
        return FIELD(PyMethodDef *, callable, DESCRIPTOR_DEFINITION);
    if (callable && python_is_instance(callable, py.PyCFunction_Type))
        return FIELD(PyMethodDef *, callable, FUNCTION_DEFINITION);
    return NULL;
}

struct method_hook *method_hook_create(method_handler *handler, const void *context, const PyMethodDef *definition)
{
    if (hook_count == METHOD_STUB_COUNT)
        return NULL;
    hooks[hook_count] = (struct method_hook){handler, context, definition};
    return &hooks[hook_count++];
}

void *method_hook_entry(const struct method_hook *hook)
{
    return (void *)method_stubs[hook - hooks];
}

bool is_method_hook_entry(const void *function)
{
    return (uintptr_t)function - (uintptr_t)method_stubs < sizeof method_stubs;
}

static bool install(const PyObject *callable, method_handler *handler, const void *context)
{
    PyMethodDef *definition = definition_of(callable);
    struct method_hook *hook = definition ? method_hook_create(handler, context, definition) : NULL;
    return hook && patch_pointer(&definition->ml_meth, method_hook_entry(hook), (void **)&hook->original);
}

bool hook_methods(const struct method_row *rows)
{
    bool is_complete = true;
    for (const struct method_row *row = rows; row->path; row++) {
        PYTHON_OWNED PyObject *callable = python_find(row->path);
        if (!hook_outcome(row->path, row->need, install(callable, row->handler, row->context)))
            is_complete &= row->need != HOOK_REQUIRED;
        else
            while (row->need == HOOK_OR_NEXT)
                row++;
    }
    return is_complete;
}

static bool hook_attribute(PyObject *owner, const char *name, method_handler *handler, const void *context,
                           enum hook_need need)
{
    PYTHON_OWNED PyObject *callable = python_attribute(owner, name);
    return hook_outcome(name, need, install(callable, handler, context));
}

bool hook_method(PyObject *owner, const char *name, method_handler *handler, const void *context)
{
    return hook_attribute(owner, name, handler, context, HOOK_REQUIRED);
}

bool hook_optional_method(PyObject *owner, const char *name, method_handler *handler, const void *context)
{
    return hook_attribute(owner, name, handler, context, HOOK_OPTIONAL);
}

bool wrap_python_method(PyObject *type, PyMethodDef *definition)
{
    PYTHON_OWNED PyObject *original = python_attribute(type, definition->ml_name);
    PYTHON_OWNED PyObject *function = original ? py.PyCFunction_NewEx(definition, original, NULL) : NULL;
    PYTHON_OWNED PyObject *method = function ? py.PyInstanceMethod_New(function) : NULL;
    bool is_installed = method && py.PyObject_SetAttrString(type, definition->ml_name, method) == 0;
    if (!is_installed)
        py.PyErr_Clear();
    return hook_outcome(definition->ml_name, HOOK_REQUIRED, is_installed);
}

struct method_arguments method_arguments(const struct method_call *call)
{
    int flags = call->hook->definition->ml_flags;
    void *const *words = call->words + (flags & METH_METHOD ? 1 : 0);
    PyObject *keywords = flags & METH_KEYWORDS ? words[flags & METH_FASTCALL ? 2 : 1] : NULL;
    /* A vectorcall keeps a flag in the top bit of its count. */
    if (flags & METH_FASTCALL)
        return (struct method_arguments){{words[0], (ssize_t)words[1] & SSIZE_MAX}, .names = keywords};
    if (flags & METH_O)
        return (struct method_arguments){{(PyObject *const *)words, 1}};
    if (flags & METH_VARARGS)
        return (struct method_arguments){python_tuple_items(words[0]), .dictionary = keywords};
    return (struct method_arguments){0};
}

PyObject *method_argument(const struct method_call *call, ssize_t position, const char *keyword)
{
    struct method_arguments given = method_arguments(call);
    if (position >= 0 && position < given.positional.count)
        return given.positional.items[position];
    for (ssize_t i = 0; given.names && keyword && i < py.PyTuple_Size(given.names); i++)
        if (py.PyUnicode_CompareWithASCIIString(py.PyTuple_GetItem(given.names, i), keyword) == 0)
            return given.positional.items[given.positional.count + i];
    return given.dictionary && keyword ? py.PyDict_GetItemString(given.dictionary, keyword) : NULL;
}
