#include "core/tensor/trace.h"

const struct stridescope_host ss_host = {
    "core",
    STRIDESCOPE_VERSION,
    "ss_",
    "ss_clone()\n"
    "overlap ss_copy Call `ss_move()`, which allows any overlap.\n"
    "swap ss_* Call `ss_swap()` instead of the two copies.\n"
    "selfoverlap ss_add_*inplace Call `ss_accumulate()`, in which every index adds its value.",
};

struct stridescope_view ss_describe_storage(const struct ss_storage *storage)
{
    static const int64_t one_byte = 1;
    const struct ss_loan *terms = &storage->terms;
    return (struct stridescope_view){
        .storage = {storage, storage->data, storage->bytes, terms->device.type, terms->device.index, storage->borrowed,
                    terms->readonly},
        .layout = {.itemsize = 1, .rank = 1, .sizes = (const int64_t *)&storage->bytes, .strides = &one_byte},
    };
}

struct stridescope_view ss_describe(const struct ss_tensor *tensor)
{
    return (struct stridescope_view){tensor, ss_describe_storage(tensor->storage).storage, ss_layout_of(tensor),
                                     ss_dtypes[tensor->dtype].kind};
}

void ss_trace_result(const char *op, unsigned traits, const struct ss_tensor *source, unsigned use,
                     const struct ss_tensor *result)
{
    if (source)
        SS_TRACE(op, traits, {"source", use, ss_describe(source)}, {"result", STRIDESCOPE_RESULT, ss_describe(result)});
    else
        SS_TRACE(op, traits, {"result", STRIDESCOPE_RESULT, ss_describe(result)});
}
