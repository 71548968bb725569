/*
 * Hooks every function and method that an extension module defines, whatever tool made it: C, Cython, pybind11,
 * nanobind, f2py, PyO3 or SWIG. Objects that are called, such as Numba's functions, are hooked through their types.
 */
#pragma once

#include "tracer/python/methods.h"

/* Takes the module once it has been executed. */
void hook_extension_module(PyObject *module);

/* For a C function that is made later. Nothing happens if it is hooked already, or belongs to Python or a host. */
void hook_extension_function(PyObject *function);

/* Hooks one of Python's own, which are otherwise left alone. False if there is none. */
bool hook_as_extension(PyObject *owner, const char *name);

/* Sends the calls of a type's objects to `handler`. */
bool hook_call_slot(PyObject *type, method_handler *handler, const void *context);
