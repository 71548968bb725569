/*
 * Reports what orders the program's threads, for the `race` rule.
 *
 * Only threads whose synchronisation is visible are announced, and only those are checked. In a Python program they
 * are the interpreter's threads, ordered by Python's locks and queues but not by the GIL. In any other program they are
 * POSIX and C11 threads and their primitives. Pools of OpenMP and TBB, which mostly spin, are left out.
 */
#pragma once

#include "trace/format.h"

/* Starts following, if that has not been done. */
void threads_follow(void);

/* Call just before the object is released, and just after it has been acquired. */
void threads_release(const void *object);
void threads_acquire(const void *object);

/* From now on, acquiring `object` means that `thread` has ended. */
void threads_bind(const void *object, uint32_t thread);

/* The thread that this one started last. */
uint32_t threads_last_spawned(void);

void threads_after_fork(void);
