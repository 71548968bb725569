/*
 * In forward-mode differentiation, an in-place operator also updates the tangent of its target, by calling further
 * operators. Those would be hidden like all that a kernel does. But a tangent that the program has given or taken can
 * have aliases, so while one is alive, such calls are looked at and those that write it are reported.
 */
#pragma once

#include "core/support/hot_paths.h"
#include "tracer/hosts/pytorch/operators.h"

RARE void tangents_follow(const char *tensor);
void tangents_forget(const char *storage);

extern atomic_int tangent_count;

/* For a call of `op` whose first argument is `self`, or NULL if that is no tensor. */
static inline bool tangents_may_be_updated(const struct torch_operator *op, const char *self)
{
    return __builtin_expect(atomic_load_explicit(&tangent_count, memory_order_relaxed), 0) && self && op->is_aten &&
           op->parameters[0].use & STRIDESCOPE_WRITE;
}

RARE bool tangents_are_written(const struct torch_operator *op, const char *self);
