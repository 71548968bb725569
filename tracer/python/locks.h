/*
 * Reports Python's locks, queues, pipes and joins. Conditions, events, barriers and futures are built on those. They
 * are hooked before the first thread starts, so a program without threads pays nothing, and no module is imported for
 * it.
 */
#pragma once

#include "tracer/python/api.h"

/* The interpreter is about to start a thread. Returns whether that can be followed, and if so the second comes next. */
bool python_locks_before_spawn(void);
void python_locks_notice_spawn(void);

/* For a host that attaches: hooks pipes and sockets at once, to learn which of them this process writes to. */
void python_locks_follow(void);

/* For a pybind11 class whose objects carry word from one thread to another. `type` may be NULL. */
void python_locks_follow_class(PyObject *type, const char *sender, const char *receiver);
