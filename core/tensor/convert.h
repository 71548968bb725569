/* Computing in another dtype than that in memory, so that one kernel serves several. */
#ifndef CORE_TENSOR_CONVERT_H
#define CORE_TENSOR_CONVERT_H

#include "core/tensor/loop.h"

/*
 * ss_loop() with an elementwise kernel whose operands all have the dtype `wide`. The inputs are converted to it in
 * pieces, each a block of one row whose steps are 0 or 1, and the results are converted to the dtype of `out`.
 */
void ss_loop_as(enum ss_dtype wide, ss_kernel *kernel, const void *context, const struct ss_tensor *out,
                const struct ss_tensor *a, const struct ss_tensor *b);

#endif
