/*
 * Recording failures. Throughout this folder `op` is the name of the public function at work, which heads the message
 * and names the operation to the tracer. Private functions keep the ss_ prefix for the sake of static linking.
 */
#ifndef CORE_TENSOR_ERROR_H
#define CORE_TENSOR_ERROR_H

#include <stridescope/tensor.h>

__attribute__((cold, format(printf, 3, 4))) void ss_record_error(const char *op, enum ss_error code, const char *format,
                                                                 ...);

/* Record a failure and give the value to return. They are macros so that static analysis sees that value. */
#define SS_FAIL(...) (ss_record_error(__VA_ARGS__), false)
#define SS_FAIL_NULL(...) (ss_record_error(__VA_ARGS__), NULL)

/* Records a NULL argument, unless the failure that led to it is still on record. */
__attribute__((cold)) void ss_record_null(const char *op);

static inline bool ss_given(const char *op, const void *argument)
{
    if (!argument)
        ss_record_null(op);
    return argument != NULL;
}

struct ss_text {
    char text[128];
};

/* "[2, 3]", cut short with dots if it is long. */
struct ss_text ss_dims_text(struct ss_dims dims);

#endif
