/*
 * What the program has frozen. A forked child has the same tensors but a trace of its own, so the marks are kept, with
 * the definitions of their stacks, and the child repeats them before its first operation.
 */
#pragma once

#include "trace/format.h"
#include "tracer/stack/stack.h"

/* Reports a mark that the program has asked for. `caller` is as for native_stack(), or empty for the Python stack. */
void report_user_mark(enum mark_kind kind, struct caller caller, const struct operand_record *operand,
                      const char *label);

/* The storage of the operand may have moved. */
void frozen_notice_storage(const struct operand_record *operand);
void frozen_forget_view(const void *id);
void frozen_forget_storage(const void *id);

/* Repeats the parent's marks, if this is a forked child that has not done so. */
void frozen_inherit(void);

void frozen_before_fork(void);
void frozen_after_fork(bool is_child);
