#include "core/tensor/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local struct {
    enum ss_error code;
    char message[512];
} latest;

void ss_record_error(const char *op, enum ss_error code, const char *format, ...)
{
    latest.code = code;
    int used = snprintf(latest.message, sizeof latest.message, "%s: ", op);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(latest.message + used, sizeof latest.message - used, format, arguments);
    va_end(arguments);
}

void ss_record_null(const char *op)
{
    if (latest.code == SS_OK)
        ss_record_error(op, SS_ERROR_ARGUMENT, "an argument is NULL");
}

enum ss_error ss_error_code(void)
{
    return latest.code;
}

const char *ss_error_message(void)
{
    return latest.message;
}

void ss_error_clear(void)
{
    latest.code = SS_OK;
    latest.message[0] = '\0';
}

struct ss_text ss_dims_text(struct ss_dims dims)
{
    struct ss_text result = {"["};
    const size_t room = sizeof result.text - sizeof ", -9223372036854775808, ...]";
    size_t used = 1;
    int dim = 0;
    for (; dim < dims.count && used <= room; dim++)
        used +=
            snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64, dim ? ", " : "", dims.values[dim]);
    snprintf(result.text + used, sizeof result.text - used, "%s]", dim < dims.count ? ", ..." : "");
    return result;
}
