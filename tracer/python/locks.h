/* Reports Python's locks, queues and joins. Conditions, events, barriers and futures are built on those. */
#pragma once

#include "tracer/python/api.h"

/* Call it with the GIL held. Only the first call does anything. */
void python_locks_follow(void);

/* For a pybind11 class whose objects carry word from one thread to another. `type` may be NULL. */
void python_locks_follow_class(PyObject *type, const char *sender, const char *receiver);

bool python_locks_are_followed(void);
