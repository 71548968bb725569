#include "tracer/hosts/cuda/functions.h"

#include <string.h>

/* The first row that matches counts. Streams, events and graphs are the same objects in the runtime and the driver. */
static const struct cuda_function functions[] = {
    /* ---- The runtime, versions 12 and 13 ---- */
    {"cudaStreamCreate", CUDA_CREATES_STREAM},
    {"cudaStreamCreateWithFlags", CUDA_CREATES_STREAM, .option = 2},
    {"cudaStreamCreateWithPriority", CUDA_CREATES_STREAM, .option = 2},
    {"cudaEventRecord", CUDA_RECORDS_EVENT, 2},
    {"cudaEventRecordWithFlags", CUDA_RECORDS_EVENT, 2, 3},
    {"cudaStreamWaitEvent", CUDA_WAITS_EVENT, 1, 3},
    {"cudaEventDestroy", CUDA_DESTROYS_EVENT},
    {"cudaEventQuery", CUDA_QUERIES_EVENT},
    {"cudaEventSynchronize", CUDA_SYNCS_EVENT},
    {"cudaEventElapsedTime", CUDA_TIMES_EVENTS},
    {"cudaStreamQuery", CUDA_SYNCS_STREAM, 1},
    {"cudaStreamSynchronize", CUDA_SYNCS_STREAM, 1},
    {"cudaDeviceSynchronize", CUDA_SYNCS_DEVICE},
    {"cudaThreadSynchronize", CUDA_SYNCS_DEVICE},
    {"cudaDeviceReset", CUDA_SYNCS_DEVICE},

    {"cudaHostAlloc", CUDA_ALLOCATES_PINNED},
    {"cudaMallocHost", CUDA_ALLOCATES_PINNED},
    {"cudaHostRegister", CUDA_PINS},
    {"cudaHostUnregister", CUDA_UNPINS},
    {"cudaFreeHost", CUDA_UNPINS},
    {"cudaFree", CUDA_FREES},

    {"cudaMemcpyAsync", CUDA_COPIES, 5, 4},
    {"cudaMemcpy2DAsync", CUDA_COPIES_ROWS, 8, 7},
    {"cudaMemcpy", CUDA_COPIES_AND_WAITS, .option = 4},
    {"cudaMemcpy2D", CUDA_COPIES_AND_WAITS, .option = 7},
    {"cudaMemcpyToSymbol", CUDA_COPIES_AND_WAITS, .option = 5},
    {"cudaMemcpyFromSymbol", CUDA_COPIES_AND_WAITS, .option = 5},
    {"cudaMemcpyToSymbolAsync", CUDA_NOTHING},
    {"cudaMemcpyPeerAsync", CUDA_NOTHING},
    {"cudaMemcpy*", CUDA_HIDES_WAITS},

    /* Each dim3 takes two words. */
    {"cudaLaunchKernel", CUDA_LAUNCHES, 8},
    {"__cudaLaunchKernel", CUDA_LAUNCHES, 8},
    {"cudaLaunchCooperativeKernel", CUDA_LAUNCHES, 8},
    {"cudaLaunchKernelExC", CUDA_LAUNCHES_WITH_CONFIG},

    {"cudaStreamBeginCapture", CUDA_BEGINS_CAPTURE, 1},
    {"cudaStreamBeginCaptureToGraph", CUDA_BEGINS_CAPTURE, 1},
    {"cudaStreamEndCapture", CUDA_ENDS_CAPTURE, 1},
    {"cudaGraphInstantiate*", CUDA_COPIES_GRAPH},
    {"cudaGraphClone", CUDA_COPIES_GRAPH},
    {"cudaGraphExecUpdate", CUDA_UPDATES_GRAPH},
    {"cudaGraphDestroy", CUDA_FORGETS_GRAPH},
    {"cudaGraphExecDestroy", CUDA_FORGETS_GRAPH},
    /* The graph may touch other memory from now on. */
    {"cudaGraphExecKernelNodeSetParams", CUDA_FORGETS_GRAPH},
    {"cudaGraphExecMem*", CUDA_FORGETS_GRAPH},
    {"cudaGraphExecNodeSetParams", CUDA_FORGETS_GRAPH},
    {"cudaGraphLaunch", CUDA_REPLAYS, 2},

    {"cudaFreeAsync", CUDA_HIDES_WAITS},
    {"cudaLaunchHostFunc", CUDA_HIDES_WAITS},
    {"cudaStreamAddCallback", CUDA_HIDES_WAITS},
    {"cudaIpcGetEventHandle", CUDA_HIDES_WAITS},
    {"cudaIpcOpenEventHandle", CUDA_HIDES_WAITS},
    {"cudaImportExternalSemaphore", CUDA_HIDES_WAITS},
    {"cudaGraphAddEvent*", CUDA_HIDES_WAITS},
    {"cudaGetDriverEntryPoint", CUDA_LOOKS_UP, .option = 3},
    {"cudaGetDriverEntryPointByVersion", CUDA_LOOKS_UP, .option = 4},

    /* ---- The driver ---- */
    {"cuStreamCreate", CUDA_CREATES_STREAM, .option = 2},
    {"cuStreamCreateWithPriority", CUDA_CREATES_STREAM, .option = 2},
    {"cuEventRecord", CUDA_RECORDS_EVENT, 2},
    {"cuEventRecordWithFlags", CUDA_RECORDS_EVENT, 2, 3},
    {"cuStreamWaitEvent", CUDA_WAITS_EVENT, 1, 3},
    {"cuEventDestroy", CUDA_DESTROYS_EVENT},
    {"cuEventQuery", CUDA_QUERIES_EVENT},
    {"cuEventSynchronize", CUDA_SYNCS_EVENT},
    {"cuEventElapsedTime", CUDA_TIMES_EVENTS},
    {"cuStreamQuery", CUDA_SYNCS_STREAM, 1},
    {"cuStreamSynchronize", CUDA_SYNCS_STREAM, 1},
    {"cuCtxSynchronize", CUDA_SYNCS_ALL},

    {"cuMemHostAlloc", CUDA_ALLOCATES_PINNED},
    {"cuMemAllocHost", CUDA_ALLOCATES_PINNED},
    {"cuMemHostRegister", CUDA_PINS},
    {"cuMemHostUnregister", CUDA_UNPINS},
    {"cuMemFreeHost", CUDA_UNPINS},
    {"cuMemFree", CUDA_FREES},

    {"cuMemcpyHtoDAsync", CUDA_COPIES_TO_DEVICE, 4},
    {"cuMemcpyDtoHAsync", CUDA_COPIES_TO_HOST, 4},
    {"cuMemcpy", CUDA_COPIES_AND_WAITS},
    {"cuMemcpyHtoD", CUDA_COPIES_AND_WAITS},
    {"cuMemcpyDtoH", CUDA_COPIES_AND_WAITS},
    {"cuMemcpyDtoDAsync", CUDA_NOTHING},
    {"cuMemcpyPeerAsync", CUDA_NOTHING},
    {"cuMemcpy*", CUDA_HIDES_WAITS},

    {"cuStreamBeginCapture", CUDA_BEGINS_CAPTURE, 1},
    {"cuStreamBeginCaptureToGraph", CUDA_BEGINS_CAPTURE, 1},
    {"cuStreamEndCapture", CUDA_ENDS_CAPTURE, 1},
    {"cuGraphInstantiate*", CUDA_COPIES_GRAPH},
    {"cuGraphClone", CUDA_COPIES_GRAPH},
    {"cuGraphExecUpdate", CUDA_UPDATES_GRAPH},
    {"cuGraphDestroy", CUDA_FORGETS_GRAPH},
    {"cuGraphExecDestroy", CUDA_FORGETS_GRAPH},
    {"cuGraphExecKernelNodeSetParams", CUDA_FORGETS_GRAPH},
    {"cuGraphExecMem*", CUDA_FORGETS_GRAPH},
    {"cuGraphExecNodeSetParams", CUDA_FORGETS_GRAPH},
    {"cuGraphLaunch", CUDA_REPLAYS, 2},

    {"cuMemFreeAsync", CUDA_HIDES_WAITS},
    {"cuLaunchHostFunc", CUDA_HIDES_WAITS},
    {"cuStreamAddCallback", CUDA_HIDES_WAITS},
    {"cuStreamWaitValue*", CUDA_HIDES_WAITS},
    {"cuStreamBatchMemOp", CUDA_HIDES_WAITS},
    {"cuCtxRecordEvent", CUDA_HIDES_WAITS},
    {"cuCtxWaitEvent", CUDA_HIDES_WAITS},
    {"cuGreenCtxRecordEvent", CUDA_HIDES_WAITS},
    {"cuGreenCtxWaitEvent", CUDA_HIDES_WAITS},
    {"cuIpcGetEventHandle", CUDA_HIDES_WAITS},
    {"cuIpcOpenEventHandle", CUDA_HIDES_WAITS},
    {"cuImportExternalSemaphore", CUDA_HIDES_WAITS},
    {"cuGraphAddEvent*", CUDA_HIDES_WAITS},
    {"cuGetProcAddress", CUDA_HIDES_WAITS},
};

static bool matches(const char *name, const char *symbol)
{
    for (; *name && *name == *symbol; name++)
        symbol++;
    return *name ? *name == '*' : !*symbol || *symbol == '_';
}

bool cuda_find_function(const char *symbol, struct cuda_call *ret)
{
    if (strncmp(symbol, "cu", 2) != 0 && strncmp(symbol, "__cu", 4) != 0)
        return false;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (matches(functions[i].name, symbol)) {
            *ret = (struct cuda_call){&functions[i], strstr(symbol, "_ptsz") || strstr(symbol, "_ptds")};
            return functions[i].effect != CUDA_NOTHING;
        }
    return false;
}
