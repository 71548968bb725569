/*
 * `weight.data = other` writes no byte, but gives the tensor another storage. If autograd has saved that very tensor,
 * backward reads the new values. Sharding and offloading do this too, and put the same values back in time, so the old
 * values are hashed and compared with those that backward gets.
 */
#pragma once

#include "core/support/hot_paths.h"
#include "tracer/hosts/pytorch/autograd.h"
#include "tracer/record/operation.h"

/* The tensor may be about to get other data. `operands`, which have been reported, are it and that data. */
RARE void reassignments_notice(const char *tensor, struct batch *operands, uint64_t stack);

/* The node takes the tensor, which `operand` describes, for what forward saw. Reports it if it is not. */
void reassignments_check(const char *tensor, const struct operand_record *operand, struct node *node);

void reassignments_forget(const char *tensor);
