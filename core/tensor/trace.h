/* The library in the terms of the annotation header, its only channel to the tracer. */
#ifndef CORE_TENSOR_TRACE_H
#define CORE_TENSOR_TRACE_H

#include "core/tensor/tensor.h"

extern const struct stridescope_host ss_host;

/* The use of an elementwise input. */
enum { SS_READ_IN_STEP = STRIDESCOPE_READ | STRIDESCOPE_MAY_BE_OUTPUT };

struct stridescope_view ss_describe(const struct ss_tensor *tensor);

/* All bytes of a storage, as a view that lasts for one operation. */
struct stridescope_view ss_describe_storage(const struct ss_storage *storage);

/* Reports an operation with the given struct stridescope_operand, which are only evaluated under the tracer. */
#define SS_TRACE(op, traits, ...)                                                                      \
    do {                                                                                               \
        if (stridescope_active()) {                                                                    \
            const struct stridescope_operand operands[] = {__VA_ARGS__};                               \
            stridescope_operation(&ss_host, op, traits, operands, sizeof operands / sizeof *operands); \
        }                                                                                              \
    } while (0)

void ss_trace_result(const char *op, unsigned traits, const struct ss_tensor *source, unsigned use,
                     const struct ss_tensor *result);

/* Reports that `op` made `result`, with that `use` of `source`, which may be NULL. Returns `result`, even if NULL. */
static inline struct ss_tensor *ss_made(const char *op, unsigned traits, const struct ss_tensor *source, unsigned use,
                                        struct ss_tensor *result)
{
    if (stridescope_active() && result)
        ss_trace_result(op, traits, source, use, result);
    return result;
}

static inline struct ss_tensor *ss_made_view(const char *op, const struct ss_tensor *source, struct ss_tensor *view)
{
    return ss_made(op, 0, source, 0, view);
}

static inline struct ss_tensor *ss_made_new(const char *op, struct ss_tensor *tensor)
{
    return ss_made(op, 0, NULL, 0, tensor);
}

/* Reports an operation on two inputs with that `use`. `out_use` is STRIDESCOPE_RESULT or STRIDESCOPE_WRITE. */
static inline void ss_trace_binary(const char *op, const struct ss_tensor *out, unsigned out_use,
                                   const struct ss_tensor *a, const struct ss_tensor *b, unsigned use)
{
    SS_TRACE(op, 0, {"a", use, ss_describe(a)}, {"b", use, ss_describe(b)},
             {out_use == STRIDESCOPE_RESULT ? "result" : "out", out_use, ss_describe(out)});
}

#endif
