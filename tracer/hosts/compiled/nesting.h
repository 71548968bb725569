/*
 * Bytes also change during a call because the code calls back into a host, or because another thread writes. Neither
 * may be blamed on the compiled code. Between these two calls, what others do is noted in the call's facts.
 */
#pragma once

#include "tracer/hosts/compiled/call.h"

void nesting_enter(struct compiled_call *call);
void nesting_leave(struct compiled_call *call);
void nesting_after_fork(void);
