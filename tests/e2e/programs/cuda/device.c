/* What the CUDA build of PyTorch asks of a device, beyond runtime.c. Compile it with the headers of that build. */
#include <cuda_runtime_api.h>
#include <stdint.h>
#include <stdlib.h>

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    *properties = (struct cudaDeviceProp){
        .name = "stand-in",
        .major = 9,
        .totalGlobalMem = (size_t)1 << 36,
        .multiProcessorCount = 128,
        .warpSize = 32,
        .maxThreadsPerBlock = 1024,
        .maxThreadsPerMultiProcessor = 2048,
        .maxBlocksPerMultiProcessor = 32,
        .maxThreadsDim = {1024, 1024, 64},
        .maxGridSize = {INT_MAX, 65535, 65535},
        .sharedMemPerBlock = 49152,
        .sharedMemPerBlockOptin = 232448,
        .sharedMemPerMultiprocessor = 233472,
        .regsPerBlock = 65536,
        .regsPerMultiprocessor = 65536,
        .l2CacheSize = 1 << 25,
    };
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return cudaRuntimeGetVersion(version);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    *least = 0;
    *greatest = -5;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    *available = *total = (size_t)1 << 36;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function)
{
    *attributes = (struct cudaFuncAttributes){.maxThreadsPerBlock = 1024, .ptxVersion = 90, .binaryVersion = 90};
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    *value = 1024;
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *function, int threads,
                                                                   size_t memory, unsigned flags)
{
    *blocks = 2;
    return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    *count = !nodes;
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return "an error of the stand-in";
}

/* A launch with <<<...>>> passes its stream through these two. */
static __thread cudaStream_t launch_stream;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t memory, cudaStream_t stream)
{
    launch_stream = stream;
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *memory, cudaStream_t *stream)
{
    *stream = launch_stream;
    return cudaSuccess;
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active)
{
    *is_active = 1;
    return 0;
}

int cuCtxGetCurrent(void **context)
{
    *context = &launch_stream;
    return 0;
}

/* Triton asks for limits, such as that of shared memory. */
int cuDeviceGetAttribute(int *value)
{
    *value = 232448;
    return 0;
}

int cuFuncGetAttribute(int *value)
{
    *value = 1024;
    return 0;
}

/* ---- cuBLAS and NCCL ---- */

int cublasCreate_v2(void **handle)
{
    *handle = malloc(1);
    return 0;
}

int cublasLtCreate(void **handle)
{
    return cublasCreate_v2(handle);
}

int cublasLtMatmulAlgoGetHeuristic(void *handle, void *operation, void *a, void *b, void *c, void *d, void *preference,
                                   int wanted, void *results, int *count)
{
    *count = 1;
    return 0;
}

int ncclGetVersion(int *version)
{
    *version = 23007;
    return 0;
}

int ncclCommInitRankConfig(void **communicator)
{
    return cublasCreate_v2(communicator);
}

/* There is one rank. Only the integers with which ranks compare their models need to arrive. */
int ncclAllGather(const void *from, void *to, size_t count, int type)
{
    enum { NCCL_INT64 = 4 };
    return cudaMemcpy(to, from, type == NCCL_INT64 ? count * sizeof(int64_t) : 0, cudaMemcpyDefault);
}

int ncclCommGetAsyncError(void *communicator, int *error)
{
    *error = 0;
    return 0;
}
