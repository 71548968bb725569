/* The native side of the `stridescope` Python module, whose functions take any host's objects. */
#pragma once

#include "tracer/python/api.h"

/* How often the program has frozen something. The GIL guards it. */
extern unsigned freeze_count;

/* `action` is "freeze", "thaw" or "name". */
__attribute__((visibility("default"))) void stridescope_mark_object_v1(PyObject *object, const char *action,
                                                                       const char *label);
