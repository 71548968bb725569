/* Exchange with NumPy, PyTorch and others through DLPack, without copying. The struct is <dlpack/dlpack.h>'s. */
#ifndef STRIDESCOPE_DLPACK_H
#define STRIDESCOPE_DLPACK_H

#include <stridescope/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

struct DLManagedTensor;

/* Borrows the memory of `managed`, and calls its deleter when the last view goes. On failure it stays the caller's. */
SS_API struct ss_tensor *ss_from_dlpack(struct DLManagedTensor *managed);

/*
 * Lends the tensor's memory until the result's deleter is called; the tensor may be freed before. Read-only storage is
 * refused, since this struct cannot mark it. The tracer counts an export as a read.
 */
SS_API struct DLManagedTensor *ss_to_dlpack(const struct ss_tensor *tensor);

#ifdef __cplusplus
}
#endif

#endif
