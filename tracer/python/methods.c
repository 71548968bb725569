#include "tracer/python/methods.h"

#include "tracer/arch/arch.h"

enum { METH_VARARGS = 1, METH_KEYWORDS = 2, METH_O = 8, METH_FASTCALL = 0x80, METH_METHOD = 0x200 };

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

static bool install(const PyObject *callable, method_handler *handler, const void *context)
{
    PyMethodDef *definition = definition_of(callable);
    if (!definition || hook_count == METHOD_STUB_COUNT)
        return false;
    int number = hook_count++;
    hooks[number] = (struct method_hook){handler, context, definition};
    return patch_pointer(&definition->ml_meth, (void *)method_stubs[number], (void **)&hooks[number].original);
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

static PyObject *vector_argument(PyObject *const *values, ssize_t count, PyObject *names, ssize_t position,
                                 const char *keyword)
{
    if (position >= 0 && position < count)
        return values[position];
    for (ssize_t i = 0; names && keyword && i < py.PyTuple_Size(names); i++)
        if (py.PyUnicode_CompareWithASCIIString(py.PyTuple_GetItem(names, i), keyword) == 0)
            return values[count + i];
    return NULL;
}

PyObject *method_argument(const struct method_call *call, ssize_t position, const char *keyword)
{
    int flags = call->hook->definition->ml_flags;
    void *const *words = call->words + (flags & METH_METHOD ? 1 : 0);
    if (flags & METH_FASTCALL)
        return vector_argument(words[0], (ssize_t)words[1], flags & METH_KEYWORDS ? words[2] : NULL, position, keyword);
    if (flags & METH_O)
        return position == 0 ? words[0] : NULL;
    if (flags & METH_VARARGS && position >= 0 && position < py.PyTuple_Size(words[0]))
        return py.PyTuple_GetItem(words[0], position);
    return flags & METH_KEYWORDS && words[1] && keyword ? py.PyDict_GetItemString(words[1], keyword) : NULL;
}
