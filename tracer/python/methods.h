/* Hooks on functions and methods that an extension module wrote in C, whatever their calling convention. */
#pragma once

#include "tracer/python/api.h"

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

/*
 * Sends each call of `owner.name` to `handler`, also through references taken earlier. `owner` is a module or a type,
 * and may be NULL. False if there is no such C function. A property's getter counts as a method without arguments.
 */
bool hook_method(PyObject *owner, const char *name, method_handler *handler, const void *context);

static inline PyObject *method_forward(const struct method_call *call)
{
    return call->hook->original(call->self, call->words[0], call->words[1], call->words[2], call->words[3]);
}

/* A borrowed reference to the argument at `position` (not counting self) or named `keyword`; or NULL. */
PyObject *method_argument(const struct method_call *call, ssize_t position, const char *keyword);
