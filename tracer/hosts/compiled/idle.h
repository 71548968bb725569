/*
 * A short cut for a loop that calls one function on the same arrays and does nothing else. Once its calls have stopped
 * telling anything new, most of them are passed on without a look. All of it needs the GIL.
 */
#pragma once

#include "tracer/python/methods.h"

/* The call has just ended. It was neither compared in full nor reported. */
void idle_note(const struct method_call *method);

/* Whether it repeats such a call, and may be passed on. */
bool idle_skips(const struct method_call *method);
