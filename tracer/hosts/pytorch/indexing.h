/*
 * Operators that touch only some elements of their first argument. Finding those costs as much as the operator itself,
 * so it is done only where operands may overlap, and for writes to a few dozen places. Otherwise, and where the indices
 * cannot be read, the operand is just PARTIAL.
 */
#pragma once

#include "core/support/hot_paths.h"
#include "tracer/hosts/pytorch/abi.h"
#include "tracer/hosts/pytorch/operators.h"
#include "tracer/record/operation.h"

/* Call it just before the operation begins. It may add tolerances to the operands in `batch`. */
OUT_OF_LINE void indexing_report(const struct torch_operator *op, const struct ivalue *arguments, struct batch *batch);
