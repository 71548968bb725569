/* `return fail(error, STATUS_..., "what and why")` ends a function that reports success as a bool. */
#pragma once

#include "analyzer/error.h"

#include <stdbool.h>

#define fail(error, status, ...) (g_set_error(error, STRIDESCOPE_ERROR, status, __VA_ARGS__), refused())

static inline bool refused(void)
{
    return false;
}
