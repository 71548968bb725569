/* Computing in another dtype than that in memory. */
#ifndef CORE_TENSOR_CONVERT_H
#define CORE_TENSOR_CONVERT_H

#include "core/tensor/loop.h"

/* ss_loop() with an elementwise kernel of float32, on tensors of 16-bit floats. */
void ss_loop_as_float32(ss_kernel *kernel, const struct ss_tensor *out, const struct ss_tensor *a,
                        const struct ss_tensor *b);

#endif
