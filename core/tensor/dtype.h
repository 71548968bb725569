/* What is known of each dtype, and the one list from which all typed code is generated. */
#ifndef CORE_TENSOR_DTYPE_H
#define CORE_TENSOR_DTYPE_H

#include "core/tensor/half.h"

#include <stridescope/annotate.h>
#include <stridescope/dtype.h>

/* X(constant, name, kind, type in memory, type to compute in, from the first to the second, and back) */
#define SS_EACH_DTYPE(X)                                                                \
    SS_EACH_NATIVE_DTYPE(X)                                                             \
    X(SS_FLOAT16, float16, FLOAT, uint16_t, float, ss_float16_widen, ss_float16_narrow) \
    X(SS_BFLOAT16, bfloat16, BFLOAT, uint16_t, float, ss_bfloat16_widen, ss_bfloat16_narrow)

/* Those that are computed in as they are. */
#define SS_EACH_NATIVE_DTYPE(X)                                            \
    X(SS_INT8, int8, INT, int8_t, int8_t, (int8_t), (int8_t))              \
    X(SS_INT16, int16, INT, int16_t, int16_t, (int16_t), (int16_t))        \
    X(SS_INT32, int32, INT, int32_t, int32_t, (int32_t), (int32_t))        \
    X(SS_INT64, int64, INT, int64_t, int64_t, (int64_t), (int64_t))        \
    X(SS_UINT8, uint8, UINT, uint8_t, uint8_t, (uint8_t), (uint8_t))       \
    X(SS_UINT16, uint16, UINT, uint16_t, uint16_t, (uint16_t), (uint16_t)) \
    X(SS_UINT32, uint32, UINT, uint32_t, uint32_t, (uint32_t), (uint32_t)) \
    X(SS_UINT64, uint64, UINT, uint64_t, uint64_t, (uint64_t), (uint64_t)) \
    X(SS_FLOAT32, float32, FLOAT, float, float, (float), (float))          \
    X(SS_FLOAT64, float64, FLOAT, double, double, (double), (double))

/* `value` as the type that a dtype computes in, ready to be narrowed. `to_odd` is ss_odd_float or ss_odd_floatl. */
#define SS_TO_VALUE(item_t, value_t, to_odd, value) \
    (sizeof(item_t) < sizeof(value_t) ? (value_t)to_odd(value) : (value_t)(value))

struct ss_dtype_info {
    const char *name;
    int64_t size;
    enum stridescope_kind kind;
    ss_number (*load)(const void *item);
    void (*store)(void *item, ss_number value); /* which has passed ss_check_value() */
};

extern const struct ss_dtype_info ss_dtypes[SS_DTYPE_COUNT];

static inline bool ss_is_integer(enum stridescope_kind kind)
{
    return kind == STRIDESCOPE_INT || kind == STRIDESCOPE_UINT;
}

/* The range of an integer dtype. */
static inline uint64_t ss_highest(enum stridescope_kind kind, int64_t size)
{
    return UINT64_MAX >> (64 - 8 * size + (kind == STRIDESCOPE_INT));
}

static inline int64_t ss_lowest(enum stridescope_kind kind, int64_t size)
{
    return kind == STRIDESCOPE_INT ? -(int64_t)ss_highest(kind, size) - 1 : 0;
}

bool ss_check_dtype(const char *op, enum ss_dtype dtype);

/* Fails unless storing `value` would keep its integer part. */
bool ss_check_value(const char *op, enum ss_dtype dtype, ss_number value);

#endif
