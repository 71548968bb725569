/* Calls through ctypes and cffi, whose arguments are C values: numbers, addresses, and structures of those. */
#pragma once

#include "tracer/hosts/compiled/arguments.h"

/* Each takes the extension module, once it has been executed. */
void hook_ctypes(PyObject *module);
void hook_cffi(PyObject *module);

/* Adds the views whose addresses a C value holds. `object` may be anything. */
void foreign_gather(struct gathering *gathering, PyObject *object);

/* Adds the numbers that it holds. False if it is no C value. */
bool foreign_gather_numbers(struct compiled_call *call, PyObject *object);
