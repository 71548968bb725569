/*
 * Backward can read a tensor of the forward pass without autograd having saved it, and then no version is checked:
 *
 *   - A non-reentrant checkpoint runs its function again, in a hook that unpacks a saved tensor.
 *   - A custom Function reaches tensors through attributes of `ctx` or a closure, as a reentrant checkpoint does.
 *
 * A region is a stretch of forward that runs under saved-tensor hooks or in a custom Function. What it reads counts as
 * saved, and what its backward reads again as unpacked. Regions are numbered, and those numbers stand in for autograd's
 * sequence numbers. What a region writes is its own state, such as running statistics, and does not count. Functions
 * often keep such state, so there only tensors that require a gradient count.
 */
#pragma once

#include "core/support/hot_paths.h"
#include "trace/format.h"

enum region_kind { REGION_HOOKS, REGION_FUNCTION, REGION_KINDS };

/* Whether any region has begun. */
extern atomic_bool recomputation_is_possible;

void recomputation_enter_region(enum region_kind kind);
void recomputation_leave_region(enum region_kind kind);

/* Call it for each operand, before the operation begins. */
OUT_OF_LINE void recomputation_notice(const char *tensor, const struct operand_record *operand, uint64_t stack);

void recomputation_forget(const char *storage);
