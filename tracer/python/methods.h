/* Hooks on functions and methods that an extension module wrote in C, whatever their calling convention. */
#pragma once

#include "tracer/hook/patch.h"
#include "tracer/python/api.h"

/* Calling conventions, as in `ml_flags`. */
enum { METH_VARARGS = 1, METH_KEYWORDS = 2, METH_NOARGS = 4, METH_O = 8, METH_FASTCALL = 0x80, METH_METHOD = 0x200 };

struct method_call {
    const struct method_hook *hook;
    PyObject *self;
    void *words[4]; /* the rest of the C arguments */
};

typedef PyObject *method_handler(const struct method_call *call);

struct method_hook {
    method_handler *handler;
    const void *context;
    const PyMethodDef *definition;
    PyObject *(*original)(PyObject *self, void *, void *, void *, void *);
};

struct method_row {
    const char *path; /* as for python_find(); NULL ends a list */
    method_handler *handler;
    const void *context;
    enum hook_need need;
};

/*
 * Sends each call of the listed functions to their handlers, also through references taken earlier. A property's getter
 * counts as a method without arguments. Returns false if a required hook is missing, which has then been reported.
 */
bool hook_methods(const struct method_row *rows);

/* The same for `owner.name` alone, where `owner` is a module, a type or NULL. False if there is no such C function. */
bool hook_method(PyObject *owner, const char *name, method_handler *handler, const void *context);
bool hook_optional_method(PyObject *owner, const char *name, method_handler *handler, const void *context);

/*
 * For a function pointer that lies elsewhere, such as a type's slot. `definition` gives its calling convention. The
 * caller sets `original`, and puts the entry in its place. NULL if there are too many hooks.
 */
struct method_hook *method_hook_create(method_handler *handler, const void *context, const PyMethodDef *definition);
void *method_hook_entry(const struct method_hook *hook);
bool is_method_hook_entry(const void *function);

/*
 * Replaces a method that a class has written in Python with `definition`, which takes a tuple and keywords. Its `self`
 * is the original function, and the tuple begins with the object. A missing method is reported.
 */
bool wrap_python_method(PyObject *type, PyMethodDef *definition);

static inline PyObject *method_forward(const struct method_call *call)
{
    return call->hook->original(call->self, call->words[0], call->words[1], call->words[2], call->words[3]);
}

/* Borrowed. Keywords come as a tuple of `names`, whose values follow the positional ones, or as a `dictionary`. */
struct method_arguments {
    struct python_items positional;
    PyObject *names, *dictionary;
};

struct method_arguments method_arguments(const struct method_call *call);

/* A borrowed reference to the argument at `position` (not counting self) or named `keyword`; or NULL. */
PyObject *method_argument(const struct method_call *call, ssize_t position, const char *keyword);
