/* Corrects the uses of a call's operands where they depend on more than the operator: on flags, values or identity. */
#pragma once

#include "core/support/hot_paths.h"
#include "tracer/hosts/pytorch/operators.h"
#include "tracer/record/operation.h"

/* The dispatch keys of tensors that are lazily conjugated or negated, as `z.mH` and `z.conj().imag` are. */
extern uint64_t math_bit_keys;

void refinements_attach(void);

static inline uint64_t math_bits_of(const char *tensor)
{
    return FIELD(uint64_t, tensor, torch.tensor_geometry + GEOMETRY_KEYS) & math_bit_keys;
}

/* For an operator with a refinement, or operands with math bits. Returns the id under which to report the call. */
OUT_OF_LINE uint64_t refine_uses(const struct torch_operator *op, const struct ivalue *arguments, struct batch *batch);
