/*
 * Reports what orders the program's threads, for the `race` rule.
 *
 * A thread is followed if its synchronisation is visible, and only those are checked. In a Python program they are the
 * interpreter's threads, ordered by Python's locks and queues but not by the GIL. In any other program they are POSIX
 * and C11 threads and their primitives. Pools of OpenMP and TBB, which mostly spin, are left out.
 *
 * Threads are followed from their start, but nothing is reported before the first operation: until then there is
 * nothing to order, and most processes never have one.
 */
#pragma once

#include "core/support/hot_paths.h"
#include "trace/format.h"

void threads_start(void);
void threads_after_fork(void);

/* Announces the threads that are alive, and reports from then on. Only the first call in a process does anything. */
void threads_report(void);

/* The calling thread has written its first record, so its end has to be reported. */
RARE void threads_await_end(void);

/* Whether releases and acquisitions are being reported. */
bool threads_are_ordered(void);

/* Call just before the object is released, and just after it has been acquired. */
void threads_release(const void *object);
void threads_acquire(const void *object);

/* From now on, acquiring `object` means that the thread with that number has ended. */
void threads_bind(const void *object, uint32_t number);

/* The followed thread that this one is starting or has started last. */
uint32_t threads_last_spawned(void);

/* At exit: lists races as unchecked, if there were several threads and a sanitizer hid their locks. */
void threads_admit_hidden_locks(void);
