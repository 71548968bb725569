/* Moving elements, with no checks and no report. */
#ifndef CORE_TENSOR_COPY_H
#define CORE_TENSOR_COPY_H

#include "core/tensor/tensor.h"

void ss_copy_elements(const struct ss_tensor *destination, const struct ss_tensor *source);
void ss_fill_elements(const struct ss_tensor *tensor, ss_number value);

/* Writes the elements to `data` in row-major order. */
void ss_pack_elements(char *data, const struct ss_tensor *source);

/* A row-major copy for an operation's own use. */
struct ss_tensor *ss_pack(const char *op, const struct ss_tensor *source);

#endif
