/*
 * Views: new headers over the same storage. They take constant time, touch no element and work on any device.
 * A write through one shows in all others that cover the same bytes. Nothing is clamped: out of bounds is an error.
 */
#ifndef STRIDESCOPE_VIEWS_H
#define STRIDESCOPE_VIEWS_H

#include <stridescope/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As the `stop` of a slice: through the last element, or through the first if the step is negative. */
#define SS_END INT64_MAX

/* Another header with the same layout. */
SS_API struct ss_tensor *ss_alias(const struct ss_tensor *tensor);

/* Python's start:stop:step along `dim`. The step may be negative. */
SS_API struct ss_tensor *ss_slice(const struct ss_tensor *tensor, int dim, int64_t start, int64_t stop, int64_t step);

/* starts[i]:stops[i]:steps[i] along each of the first dimensions i. SS_NO_DIMS as `steps` means steps of 1. */
SS_API struct ss_tensor *ss_slice_dims(const struct ss_tensor *tensor, struct ss_dims starts, struct ss_dims stops,
                                       struct ss_dims steps);

/* The elements at `index` along `dim`, without that dimension. */
SS_API struct ss_tensor *ss_select(const struct ss_tensor *tensor, int dim, int64_t index);

/* Inserts a dimension of size 1, which becomes `dim` of the result. */
SS_API struct ss_tensor *ss_unsqueeze(const struct ss_tensor *tensor, int dim);

/* Removes `dim`, whose size must be 1; with SS_ALL_DIMS, every dimension of size 1. */
SS_API struct ss_tensor *ss_squeeze(const struct ss_tensor *tensor, int dim);

/* The same elements in row-major order under another shape; one size may be -1. Fails if that needs a copy. */
SS_API struct ss_tensor *ss_view(const struct ss_tensor *tensor, struct ss_dims shape);

/* ss_view() where the strides allow it, and otherwise a copy, so do not write through the result. */
SS_API struct ss_tensor *ss_reshape(const struct ss_tensor *tensor, struct ss_dims shape);

/* A view of the same layout if that is contiguous, and otherwise a copy, so do not write through the result. */
SS_API struct ss_tensor *ss_contiguous(const struct ss_tensor *tensor);

/* Exchanges two dimensions. */
SS_API struct ss_tensor *ss_transpose(const struct ss_tensor *tensor, int first, int second);

/* Dimension i of the result is dimension order[i] of `tensor`. */
SS_API struct ss_tensor *ss_permute(const struct ss_tensor *tensor, struct ss_dims order);

/* Repeats dimensions of size 1, and adds leading ones, with a stride of 0. A size of -1 keeps the old one. */
SS_API struct ss_tensor *ss_expand(const struct ss_tensor *tensor, struct ss_dims shape);

/* Windows of `size` elements, `step` apart: `dim` counts the windows, and a new last dimension runs within one. */
SS_API struct ss_tensor *ss_unfold(const struct ss_tensor *tensor, int dim, int64_t size, int64_t step);

/* Replaces two dimensions with a last one, along the elements whose `second` index is the `first` plus `offset`. */
SS_API struct ss_tensor *ss_diagonal(const struct ss_tensor *tensor, int64_t offset, int first, int second);

/* Reverses `dim`, with a negative stride. */
SS_API struct ss_tensor *ss_flip(const struct ss_tensor *tensor, int dim);

/* Any layout within the storage. `storage_offset` counts from the storage's start, not from `tensor`. */
SS_API struct ss_tensor *ss_as_strided(const struct ss_tensor *tensor, struct ss_dims shape, struct ss_dims strides,
                                       int64_t storage_offset);

/* The same bytes as another dtype. If the item size differs, the last dimension must be dense, and is rescaled. */
SS_API struct ss_tensor *ss_view_dtype(const struct ss_tensor *tensor, enum ss_dtype dtype);

#ifdef __cplusplus
}
#endif

#endif
