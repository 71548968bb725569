/*
 * An element of a structured array looks like a scalar but is a view, so `t[0], t[1] = t[1], t[0]` loses a record.
 * Such scalars are followed as views of the array that they came from.
 */
#pragma once

#include "tracer/hosts/numpy/calls.h"

struct record {
    PyObject head;
    ssize_t size;
    char *data;
    PyObject *dtype;
    int flags;
    PyObject *base;
};

/* NULL unless `object` is a record that lies in an array. */
const struct record *as_record(PyObject *object);

static inline struct ss_layout record_layout(const struct record *record)
{
    return (struct ss_layout){(intptr_t)record->data, dtype_itemsize(record->dtype)};
}

void call_add_record(struct numpy_call *call, int parameter, unsigned use, const struct record *record);
