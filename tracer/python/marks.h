/* The native side of the `stridescope` Python module, whose functions take any host's objects. */
#pragma once

#include "trace/format.h"
#include "tracer/python/api.h"

/* Describes `object` if it is one of the host's and has bytes. */
typedef bool object_describer(PyObject *object, struct operand_record *operand);

void python_add_describer(object_describer *describer);

/* `action` is "freeze", "thaw" or "name". */
__attribute__((visibility("default"))) void stridescope_mark_object_v1(PyObject *object, const char *action,
                                                                       const char *label);
