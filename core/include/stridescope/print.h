/* Tensors as text, for people. Beyond 1,000 elements only the first and last three of each dimension are shown. */
#ifndef STRIDESCOPE_PRINT_H
#define STRIDESCOPE_PRINT_H

#include <stdio.h>
#include <stridescope/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Prints the elements in nested brackets, then the dtype, shape, strides and storage offset. */
SS_API bool ss_print(FILE *stream, const struct ss_tensor *tensor);

/* Prints the tensor's whole storage as one row of its dtype, including the elements that the tensor skips. */
SS_API bool ss_print_storage(FILE *stream, const struct ss_tensor *tensor);

#ifdef __cplusplus
}
#endif

#endif
