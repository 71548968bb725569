/* The parts of the PyTorch host, as attach.c starts them. */
#pragma once

#include "trace/format.h"
#include "tracer/hook/imports.h"
#include "tracer/python/api.h"

/* dispatcher.c: every operator call. */
void hook_dispatcher(void);
void hook_python_dispatch(void);

/* direct.c: a cheaper way to see most of them. */
void hook_direct_calls(void);

/* lifetimes.c: the ends of tensors and storages. */
bool hook_lifetimes(void);
void lifetimes_notice_write(const struct operand_record *written);

/* autograd.c: tensors saved for backward. */
void hook_autograd(void);

/* Whether this thread is adding to a `.grad`, which autograd does under a lock. */
bool autograd_is_accumulating(void);

/* Whether the backward node that this thread is running has taken out a saved tensor. */
bool autograd_has_recalled(void);

/* Whether a wrapper subclass has been saved since backward last ran. */
bool autograd_may_hold_wrapper(void);

/* objects.c: from Python objects to tensors. */
void hook_objects(void);

/* loans.c: tensors over memory that Python objects own. */
void hook_conversions(void);
void hook_loans(void);

/* escapes.c: what aliases, reads, writes or moves a tensor's bytes without an operator. */
void hook_extension_calls(void);
void hook_escapes(void);
