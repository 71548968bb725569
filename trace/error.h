/* The one error domain of everything that runs in the stridescope command, from the trace reader to the reports. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define STRIDESCOPE_ERROR g_quark_from_static_string("stridescope")

enum error_code {
    ERROR_USAGE,
    ERROR_BAD_INPUT,
    ERROR_CANNOT_WRITE,
    ERROR_CANNOT_RUN,
    ERROR_NOT_FOUND,
    ERROR_NO_VERDICT
};

/* `return fail(error, ERROR_..., "what and why")` ends a function that reports success as a bool. */
#define fail(error, code, ...) (g_set_error(error, STRIDESCOPE_ERROR, code, __VA_ARGS__), refused())

static inline bool refused(void)
{
    return false;
}
