/*
 * A stand-in for the CUDA runtime, for machines without a GPU. It hands out handles and memory, and keeps track of
 * devices and captures. Device memory is ordinary memory, copies happen at once, and kernels do not run.
 *
 * Queries behave as on a GPU that lags: work is "not ready" until the host has waited for it, or has asked very often.
 * With STAND_IN_IS_IDLE set, an event is done at once.
 */
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SUCCESS = 0, INVALID_DEVICE = 101, NOT_READY = 600, DEVICES = 2, PATIENCE = 1000, MOST_PINNED = 4096 };

struct capture {
    uint64_t id;
    int is_over;
};

struct stream {
    struct capture *capture;
    atomic_ulong waits;
};

struct event {
    struct stream *stream;
    struct capture *capture;
    unsigned long waits; /* of the stream and of the devices, when it was recorded */
    atomic_int patience;
};

static __thread int device;
static struct stream default_streams[DEVICES];
static atomic_ulong device_waits, capture_count, pinned_count;
static struct {
    const char *begin, *end;
} pinned[MOST_PINNED];

static struct stream *stream_of(struct stream *handle)
{
    return (uintptr_t)handle > 2 ? handle : &default_streams[device];
}

static struct capture *capture_of(struct stream *handle)
{
    struct capture *capture = stream_of(handle)->capture;
    return capture && !capture->is_over ? capture : NULL;
}

/* ---- Devices ---- */

int cudaGetDeviceCount(int *count)
{
    *count = DEVICES;
    return SUCCESS;
}

int cudaGetDevice(int *current)
{
    *current = device;
    return SUCCESS;
}

int cudaSetDevice(int next)
{
    if (next < 0 || next >= DEVICES)
        return INVALID_DEVICE;
    device = next;
    return SUCCESS;
}

int cudaDeviceSynchronize(void)
{
    device_waits++;
    return SUCCESS;
}

/* ---- Streams and events ---- */

int cudaStreamCreate(struct stream **stream)
{
    *stream = calloc(1, sizeof **stream);
    return SUCCESS;
}

int cudaStreamSynchronize(struct stream *stream)
{
    stream_of(stream)->waits++;
    return SUCCESS;
}

int cudaStreamQuery(struct stream *stream)
{
    static atomic_uint queries;
    return ++queries % PATIENCE ? NOT_READY : cudaStreamSynchronize(stream);
}

int cudaEventCreate(struct event **event)
{
    *event = calloc(1, sizeof **event);
    return SUCCESS;
}

int cudaEventDestroy(struct event *event)
{
    free(event);
    return SUCCESS;
}

int cudaEventRecord(struct event *event, struct stream *stream)
{
    *event = (struct event){stream_of(stream), capture_of(stream), stream_of(stream)->waits + device_waits,
                            getenv("STAND_IN_IS_IDLE") ? 0 : PATIENCE};
    return SUCCESS;
}

int cudaEventSynchronize(struct event *event)
{
    event->patience = 0;
    return SUCCESS;
}

int cudaEventQuery(struct event *event)
{
    return event->patience-- > 0 && event->waits == event->stream->waits + device_waits ? NOT_READY : SUCCESS;
}

int cudaStreamWaitEvent(struct stream *stream, struct event *event)
{
    if (event->capture && !event->capture->is_over)
        stream_of(stream)->capture = event->capture;
    return SUCCESS;
}

/* ---- Memory ---- */

int cudaMalloc(void **address, size_t bytes)
{
    *address = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return SUCCESS;
}

int cudaHostRegister(const char *address, size_t bytes)
{
    pinned[pinned_count++ % MOST_PINNED] = (typeof(*pinned)){address, address + bytes};
    return SUCCESS;
}

int cudaHostAlloc(void **address, size_t bytes)
{
    cudaMalloc(address, bytes);
    return cudaHostRegister(*address, bytes);
}

/* The attributes begin with the kind of memory, which is 1 if it is pinned. */
int cudaPointerGetAttributes(int attributes[2], const char *address)
{
    attributes[0] = attributes[1] = 0;
    for (int i = 0; i < MOST_PINNED && pinned[i].begin; i++)
        attributes[0] |= pinned[i].begin <= address && address < pinned[i].end;
    return SUCCESS;
}

int cudaMemcpy(void *to, const void *from, size_t bytes)
{
    memmove(to, from, bytes);
    return SUCCESS;
}

/* ---- Graphs ---- */

int cudaStreamBeginCapture(struct stream *stream)
{
    struct capture *capture = malloc(sizeof *capture);
    *capture = (struct capture){++capture_count};
    stream_of(stream)->capture = capture;
    return SUCCESS;
}

int cudaStreamEndCapture(struct stream *stream, struct capture **graph)
{
    *graph = capture_of(stream);
    (*graph)->is_over = 1;
    return SUCCESS;
}

int cudaStreamIsCapturing(struct stream *stream, int *status)
{
    *status = capture_of(stream) != NULL;
    return SUCCESS;
}

int cudaStreamGetCaptureInfo(struct stream *stream, int *status, uint64_t *id, struct capture **graph)
{
    if (id && capture_of(stream))
        *id = capture_of(stream)->id;
    if (graph)
        *graph = capture_of(stream);
    return cudaStreamIsCapturing(stream, status);
}

int cudaGraphInstantiate(void **executable)
{
    *executable = malloc(1);
    return SUCCESS;
}

/* ---- Other names ---- */

static int succeed(void)
{
    return SUCCESS;
}

#define ALIAS(name, target) int name() __attribute__((alias(#target)));
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wattribute-alias"

ALIAS(cudaStreamCreateWithFlags, cudaStreamCreate)
ALIAS(cudaStreamCreateWithPriority, cudaStreamCreate)
ALIAS(cudaStreamSynchronize_ptsz, cudaStreamSynchronize)
ALIAS(cudaEventCreateWithFlags, cudaEventCreate)
ALIAS(cudaEventRecordWithFlags, cudaEventRecord)
ALIAS(cudaMemcpyAsync, cudaMemcpy)
ALIAS(cudaMemcpyAsync_ptsz, cudaMemcpy)
ALIAS(cudaStreamGetCaptureInfo_v2, cudaStreamGetCaptureInfo)
ALIAS(cudaGraphInstantiateWithFlags, cudaGraphInstantiate)
ALIAS(cudaEventElapsedTime, succeed)
ALIAS(cudaFree, succeed)
ALIAS(cudaGraphDestroy, succeed)
ALIAS(cudaGraphLaunch, succeed)
ALIAS(cudaLaunchHostFunc, succeed)

/* The same file stands in for the driver. */
ALIAS(cuStreamSynchronize, cudaStreamSynchronize)
ALIAS(cuStreamWaitEvent, cudaStreamWaitEvent)
ALIAS(cuCtxSynchronize, cudaDeviceSynchronize)

int cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version, uint64_t flags, int *status)
{
    *function = strcmp(name, "cuStreamSynchronize") == 0 ? (void *)cudaStreamSynchronize : (void *)succeed;
    if (status)
        *status = SUCCESS;
    return SUCCESS;
}
