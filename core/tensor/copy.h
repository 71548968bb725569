/* Moving elements. Only ss_allocate_copy() checks or reports anything. */
#ifndef CORE_TENSOR_COPY_H
#define CORE_TENSOR_COPY_H

#include "core/tensor/tensor.h"

void ss_copy_elements(const struct ss_tensor *destination, const struct ss_tensor *source);
void ss_fill_elements(const struct ss_tensor *tensor, ss_number value);

/* Writes the elements to `data` in row-major order. */
void ss_pack_elements(char *data, const struct ss_tensor *source);

/* A row-major tensor, uninitialized, that is reported as made by reading `source`. */
struct ss_tensor *ss_allocate_copy(const char *op, unsigned traits, const struct ss_tensor *source, enum ss_dtype dtype,
                                   struct ss_dims shape);

#endif
