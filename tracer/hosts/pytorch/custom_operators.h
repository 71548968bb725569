/*
 * A custom operator is reported by its schema, like any other. But its kernel is unknown code, so it is also watched
 * for writes that the schema does not admit, and for strides that it ignores.
 */
#pragma once

#include "core/support/hot_paths.h"
#include "tracer/hosts/compiled/call.h"
#include "tracer/hosts/pytorch/operators.h"

/* Whether an operator of this name comes from outside PyTorch. */
bool is_custom_operator(const char *name);

/* The nearest frame that is not merely passing the call on to the operator. A fault is then not put down to PyTorch. */
RARE const void *custom_operator_caller(const void *frame);

/* Call it once the operation has begun. The result is NULL, or must go to compiled_call_end(). */
RARE struct compiled_call *custom_operator_watch(const struct torch_operator *op, const struct ivalue *arguments,
                                                 uint64_t stack);
