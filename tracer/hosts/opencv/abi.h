/* The objects of OpenCV 4, as in opencv2/core/mat.hpp. They have kept this layout since 4.0. */
#pragma once

#include <stddef.h>

struct mat_data { /* UMatData */
    const void *allocators[2];
    int urefcount, refcount;
};

struct mat {
    int flags, dims, rows, cols;
    char *data;
    const char *datastart, *dataend, *datalimit; /* of the whole buffer, also in a ROI */
    const void *allocator;
    const struct mat_data *u; /* NULL over memory that the Mat does not own */
    const int *size;
    const size_t *step;
    size_t step_buffer[2];
};

enum {
    MAT_DEPTH_MASK = 7,
    MAT_CHANNEL_SHIFT = 3,
    MAT_CHANNEL_MASK = 511,
    MAT_SUBMATRIX = 1 << 15,
};

/* _InputArray, _OutputArray and _InputOutputArray */
struct array {
    int flags;
    const void *object;
    int width, height;
};

enum { ARRAY_KIND_MASK = 31 << 16, ARRAY_OF_MAT = 1 << 16, ARRAY_OF_MAT_VECTOR = 5 << 16 };

struct mat_vector {
    const struct mat *begin, *end;
};
