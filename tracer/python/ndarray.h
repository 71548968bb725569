/* The start of NumPy's array object. It is part of NumPy's ABI, and other hosts borrow memory through it. */
#pragma once

#include "tracer/python/api.h"

struct array {
    PyObject head;
    char *data;
    int rank;
    ssize_t *sizes, *strides;
    PyObject *base, *dtype;
    int flags;
};

enum { ARRAY_OWNS_DATA = 0x4, ARRAY_WRITEABLE = 0x400 };
