#include "tracer/hosts/pytorch/streams.h"

#include <dlfcn.h>

#include "tracer/hosts/pytorch/open_calls.h"
#include "tracer/python/methods.h"
#include "tracer/record/operation.h"
#include "tracer/record/streams.h"

/* c10::cuda::CUDAStream, which is returned in two registers. */
struct torch_stream {
    int64_t device, id;
};

static struct torch_stream (*current_stream)(int8_t device);
static uint64_t (*handle_of_stream)(const struct torch_stream *stream);
bool streams_have_cuda;

void streams_attach(void)
{
    void *library = dlopen("libc10_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
    streams_have_cuda = library;
    if (library) {
        current_stream = dlsym(library, "_ZN3c104cuda20getCurrentCUDAStreamEa");
        handle_of_stream = dlsym(library, "_ZNK3c104cuda10CUDAStream6streamEv");
        cuda_queries_are_allocators = is_inside_kernel;
        cuda_follow(dlsym(library, "cudaGetDevice"));
    }
    dlerror();
}

static void queue_on_current_stream(int device, unsigned flags)
{
    static const struct blind_spot unknown = {"streams", "streams were not checked: PyTorch's could not be asked for",
                                              "This version of PyTorch is not supported on a GPU."};
    static atomic_bool has_said;
    if (current_stream && handle_of_stream) {
        struct torch_stream stream = current_stream((int8_t)device);
        cuda_queue(device, handle_of_stream(&stream), flags);
    } else if (!atomic_exchange(&has_said, true)) {
        report_unchecked(&unknown, 0);
    }
}

/*
 * ATen's operators run on the current stream of each device. A collective runs on the stream that it makes wait, if it
 * makes one. Any other operator may only look at its operands' shapes, so it counts only where it launches a kernel.
 */
void streams_end_call(const struct torch_operator *op, uint64_t devices, unsigned flags)
{
    struct cuda_sighting waiting = cuda_activity.made_to_wait, launched = cuda_activity.launched;
    flags |= op->stream_flags;
    for (; streams_have_cuda && devices; devices &= devices - 1) {
        int device = __builtin_ctzll(devices);
        if (op->is_aten || (op->is_collective && !waiting.count))
            queue_on_current_stream(device, flags);
        else if (op->is_collective && waiting.device == device)
            cuda_queue(device, waiting.handle, flags | STREAM_IS_PRIVATE);
        else if (!op->is_collective && launched.count == SIGHTED_ONE && launched.device == device)
            cuda_queue(device, launched.handle, flags);
    }
    if (!op->is_aten)
        cuda_activity = (struct cuda_activity){0};
}

static PyObject *on_pool(const struct method_call *call)
{
    PyObject *result = method_forward(call);
    if (result)
        report_stream(*(const struct stream_record *)call->hook->context);
    return result;
}

void hook_graph_pools(void)
{
    static const struct stream_record begin = {STREAM_BEGIN_POOL}, end = {STREAM_END_POOL};
    static const struct method_row rows[] = {
        {"torch._C._cuda_beginAllocateToPool", on_pool, &begin, HOOK_OPTIONAL},
        {"torch._C._cuda_beginAllocateCurrentStreamToPool", on_pool, &begin, HOOK_OPTIONAL},
        {"torch._C._cuda_beginAllocateCurrentThreadToPool", on_pool, &begin, HOOK_OPTIONAL},
        {"torch._C._cuda_endAllocateToPool", on_pool, &end, HOOK_OPTIONAL},
        {"torch._C._cuda_endAllocateCurrentStreamToPool", on_pool, &end, HOOK_OPTIONAL},
        {0},
    };
    if (streams_have_cuda)
        hook_methods(rows);
}
