/* Assignments through a memoryview of an array. They say which element they write, so nothing is compared. */
#pragma once

#include "tracer/python/api.h"

void hook_memoryviews(void);

/* What a memoryview shows. NULL if it has been released. */
static inline const Py_buffer *memoryview_buffer(const PyObject *object)
{
    const struct memoryview {
        PyObject head;
        ssize_t size;
        const struct managed_buffer {
            PyObject head;
            int flags;
        } * managed;
        ssize_t hash;
        int flags;
        ssize_t exports;
        Py_buffer buffer;
    } *view = (const void *)object;
    enum { RELEASED = 1 };
    return view->flags & RELEASED || view->managed->flags & RELEASED ? NULL : &view->buffer;
}
