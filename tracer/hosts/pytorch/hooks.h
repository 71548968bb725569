/*
 * The parts of the PyTorch host, as attach.c starts them. A function that takes a list of redirects appends its own
 * and returns the new end. Only the operators are essential: what the others hook may be missing from a build.
 */
#pragma once

#include "trace/format.h"
#include "tracer/hook/patch.h"
#include "tracer/python/api.h"

enum { MAX_REDIRECTS = 16 };

/* dispatcher.c: every operator call. */
struct redirect *hook_dispatcher(struct redirect *next);
void hook_python_dispatch(void);

/* direct.c: a cheaper way to see most of them. */
void hook_direct_calls(void);

/* lifetimes.c: the ends of tensors and storages. */
bool hook_lifetimes(void);
void lifetimes_notice_write(const struct operand_record *written);

/* autograd.c: tensors saved for backward. */
struct redirect *hook_autograd(struct redirect *next);

/* Whether this thread is adding to a `.grad`, which autograd does under a lock. */
bool autograd_is_accumulating(void);

/* Whether the backward node that this thread is running has taken out a saved tensor. */
bool autograd_has_recalled(void);

/* Whether a wrapper subclass has been saved since backward last ran. */
bool autograd_may_hold_wrapper(void);

/* objects.c: from Python objects to tensors. */
void hook_objects(void);

/* loans.c: tensors over memory that Python objects own. */
struct redirect *hook_conversions(struct redirect *next);
void hook_loans(void);

/* escapes.c: what aliases, reads, writes or moves a tensor's bytes without an operator. */
struct redirect *hook_extension_calls(struct redirect *next);
void hook_escapes(void);

/* Appends a redirect if PyTorch has the symbol, whose address goes to `*real`. */
struct redirect *add_redirect(struct redirect *next, const char *symbol, void *replacement, void *real);
