/*
 * A non-reentrant checkpoint saves next to nothing. It runs its function again during backward, in a hook that unpacks
 * a saved tensor, and autograd checks no version. So whatever the function reads counts as saved, and whatever the hook
 * reads as unpacked.
 *
 * A region is a stretch of the program under saved-tensor hooks. Regions are numbered, and those numbers stand in for
 * autograd's sequence numbers. What a region writes is its own state, such as running statistics, and does not count.
 */
#pragma once

#include "trace/format.h"

/* Whether any region has begun. */
extern atomic_bool recomputation_is_possible;

void recomputation_enter_region(void);
void recomputation_leave_region(void);

/* Call it for each operand, before the operation begins. */
void recomputation_notice(const char *tensor, const struct operand_record *operand, uint64_t stack);

void recomputation_forget(const char *storage);
