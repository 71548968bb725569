/* The kernels of reductions. They fold many elements side by side, which vectorizes and hides the latency. */
#ifndef CORE_TENSOR_FOLD_H
#define CORE_TENSOR_FOLD_H

#include "core/tensor/loop.h"

enum ss_fold { SS_SUM, SS_MIN, SS_MAX, SS_FOLD_COUNT };

/* The elements that one output is made of. There is at least one. */
struct ss_line {
    int64_t size, stride;
    double divisor; /* of a sum of floats, before it is rounded: 1, or the size for a mean */
};

/* Folds the line that begins at each element of `starts` into the same element of `out`. */
void ss_fold_lines(enum ss_fold fold, const struct ss_tensor *out, const struct ss_tensor *starts, struct ss_line line);

/* Folds all elements, of which there is at least one, into the one of `out`. */
void ss_fold_all(enum ss_fold fold, const struct ss_tensor *out, const struct ss_tensor *tensor, double divisor);

#endif
