/*
 * Asking whether tensors share memory, and telling the tracer what is expected of them.
 *
 * The answers are exact and hold across storages, since they compare addresses. A NULL tensor gives SS_UNDECIDED.
 */
#ifndef STRIDESCOPE_ALIASING_H
#define STRIDESCOPE_ALIASING_H

#include <stridescope/overlap.h>
#include <stridescope/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether both tensors are over one storage. They may still have no byte in common. */
SS_API bool ss_shares_storage(const struct ss_tensor *a, const struct ss_tensor *b);

/* Do `a` and `b` share a byte? If so `witness`, which may be NULL, gets its address and an index into each. */
SS_API enum ss_verdict ss_tensor_overlap(const struct ss_tensor *a, const struct ss_tensor *b,
                                         struct ss_witness *witness);

/* Do two indices of `tensor` share a byte? If so `witness`, which may be NULL, gets them. */
SS_API enum ss_verdict ss_tensor_self_overlap(const struct ss_tensor *tensor, struct ss_witness *witness);

/* Under the tracer, makes any later write to these bytes, through any alias, a `readonly` finding. */
SS_API void ss_freeze(const struct ss_tensor *tensor);

/* Undoes ss_freeze() of a tensor with the same layout. */
SS_API void ss_thaw(const struct ss_tensor *tensor);

/* Under the tracer, labels the tensor in reports. Returns `tensor` itself, so it can wrap the call that makes it. */
SS_API struct ss_tensor *ss_name(struct ss_tensor *tensor, const char *label);

#ifdef __cplusplus
}
#endif

#endif
