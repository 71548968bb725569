#include "core/tensor/dtype.h"

#include "core/tensor/error.h"

static inline ss_number highest(enum stridescope_kind kind, int64_t size)
{
    return UINT64_MAX >> (64 - 8 * size + (kind == STRIDESCOPE_INT));
}

static inline ss_number lowest(enum stridescope_kind kind, int64_t size)
{
    return kind == STRIDESCOPE_INT ? -highest(kind, size) - 1 : 0;
}

/* C leaves the conversion of a float outside an integer's range undefined. */
static inline ss_number clamp(enum stridescope_kind kind, int64_t size, ss_number value)
{
    if (!ss_is_integer(kind))
        return value;
    ss_number low = lowest(kind, size), high = highest(kind, size);
    return isnan(value) ? 0 : value < low ? low : value > high ? high : value;
}

#define DEFINE_ACCESS(constant, name, kind, item_t, value_t, widen, narrow)                  \
    static ss_number load_##name(const void *item)                                           \
    {                                                                                        \
        return widen(*(const item_t *)item);                                                 \
    }                                                                                        \
    static void store_##name(void *item, ss_number value)                                    \
    {                                                                                        \
        *(item_t *)item = narrow((value_t)clamp(STRIDESCOPE_##kind, sizeof(item_t), value)); \
    }
SS_EACH_DTYPE(DEFINE_ACCESS)

#define INFO(constant, name, kind, item_t, ...) \
    [constant] = {#name, sizeof(item_t), STRIDESCOPE_##kind, load_##name, store_##name},
const struct ss_dtype_info ss_dtypes[SS_DTYPE_COUNT] = {SS_EACH_DTYPE(INFO)};

static bool is_dtype(enum ss_dtype dtype)
{
    return (unsigned)dtype < SS_DTYPE_COUNT;
}

int64_t ss_dtype_size(enum ss_dtype dtype)
{
    return is_dtype(dtype) ? ss_dtypes[dtype].size : 0;
}

const char *ss_dtype_name(enum ss_dtype dtype)
{
    return is_dtype(dtype) ? ss_dtypes[dtype].name : "unknown";
}

bool ss_check_dtype(const char *op, enum ss_dtype dtype)
{
    return is_dtype(dtype) || SS_FAIL(op, SS_ERROR_DTYPE, "%d is not a dtype", (int)dtype);
}

bool ss_check_value(const char *op, enum ss_dtype dtype, ss_number value)
{
    const struct ss_dtype_info *info = &ss_dtypes[dtype];
    if (!ss_is_integer(info->kind))
        return true;
    ss_number low = lowest(info->kind, info->size), high = highest(info->kind, info->size);
    return (value > low - 1 && value < high + 1) ||
           SS_FAIL(op, SS_ERROR_DTYPE, "%.20Lg is outside the range of %s, %.0Lf to %.0Lf", value, info->name, low,
                   high);
}
