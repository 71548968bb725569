/*
 * The CUDA runtime as a host. It has no tensors: it supplies the streams on which other hosts' operations run, and the
 * waits that order them.
 *
 * Calls of the runtime and of the driver are intercepted, passed on unchanged, and reported if they succeed. The tracer
 * adds no synchronisation and reads no device memory. Its only call of its own is cudaGetDevice().
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "trace/streams.h"

enum { DEVICE_TYPE_CUDA = 2 }; /* DLPack's number */

/*
 * Starts reporting, for a host that says on which stream each of its operations runs. `get_device` is cudaGetDevice()
 * of the runtime that this host uses, or NULL if it is linked statically.
 */
void cuda_follow(int (*get_device)(int *device));

/*
 * Says that an operation touches the memory of `device` on the stream `handle`, a cudaStream_t. Call it right before
 * operation_end() or operation_report(), once for each device. `flags` are enum stream_flag.
 */
void cuda_queue(int device, uint64_t handle, unsigned flags);

/* From here on, a race is listed as unchecked and not as an error. `reason` completes "streams were not checked: ". */
void cuda_hide_waits(const char *reason);

/* NULL, or tells whether this thread is in code where only an allocator queries events. */
extern bool (*cuda_queries_are_allocators)(void);

/* A stream that a call has used. */
struct cuda_sighting {
    enum { SIGHTED_NONE, SIGHTED_ONE, SIGHTED_SEVERAL } count;
    int device;      /* the one that was current */
    uint64_t handle; /* of the first */
};

/* What this thread has done with streams. A host clears it when a call begins, and reads it when the call ends. */
extern __thread struct cuda_activity {
    struct cuda_sighting made_to_wait;
    struct cuda_sighting launched; /* by code outside PyTorch and NVIDIA's libraries */
} cuda_activity;
