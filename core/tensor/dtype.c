#include "core/tensor/dtype.h"

#include "core/tensor/error.h"

#define DEFINE_ACCESS(constant, name, kind, item_t, value_t, widen, narrow)           \
    static ss_number load_##name(const void *item)                                    \
    {                                                                                 \
        return widen(*(const item_t *)item);                                          \
    }                                                                                 \
    static void store_##name(void *item, ss_number value)                             \
    {                                                                                 \
        *(item_t *)item = narrow(SS_TO_VALUE(item_t, value_t, ss_odd_floatl, value)); \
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
    ss_number low = ss_lowest(info->kind, info->size), high = ss_highest(info->kind, info->size);
    return (value > low - 1 && value < high + 1) ||
           SS_FAIL(op, SS_ERROR_DTYPE, "%.20Lg is outside the range of %s, %.0Lf to %.0Lf", value, info->name, low,
                   high);
}
