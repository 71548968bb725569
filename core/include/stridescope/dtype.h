/* The types of elements. Arithmetic never converts between them: see ss_convert(). */
#ifndef STRIDESCOPE_DTYPE_H
#define STRIDESCOPE_DTYPE_H

#include <stridescope/layout.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ss_dtype {
    SS_INT8,
    SS_INT16,
    SS_INT32,
    SS_INT64,
    SS_UINT8,
    SS_UINT16,
    SS_UINT32,
    SS_UINT64,
    SS_FLOAT16,
    SS_BFLOAT16,
    SS_FLOAT32,
    SS_FLOAT64,
    SS_DTYPE_COUNT,
};

/* Holds every value of every dtype exactly, so one function serves 3.14 and UINT64_MAX alike. */
typedef long double ss_number;

/* The bytes in one element, or 0 if `dtype` is not one. */
SS_API int64_t ss_dtype_size(enum ss_dtype dtype);

/* A name such as "float32", or "unknown". */
SS_API const char *ss_dtype_name(enum ss_dtype dtype);

#ifdef __cplusplus
}
#endif

#endif
