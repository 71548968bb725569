/* Tells the cuda host on which stream each operator runs. */
#pragma once

#include "tracer/hosts/cuda/cuda.h"
#include "tracer/hosts/pytorch/operators.h"

/* Does nothing in a build of PyTorch without CUDA. */
void streams_attach(void);

/* Follows the Python functions that give graphs' memory to ordinary allocations. */
void hook_graph_pools(void);

/* A set of CUDA devices, in which the operand has memory. */
static inline uint64_t streams_devices_of(const struct operand_record *operand)
{
    return operand->device_type == DEVICE_TYPE_CUDA && operand->data && operand->device_index < 64
               ? UINT64_C(1) << operand->device_index
               : 0;
}

static inline void streams_begin_call(const struct torch_operator *op)
{
    if (!op->is_aten)
        cuda_activity = (struct cuda_activity){0};
}

/* Right before the operation ends, if it has memory on any device. `flags` are enum stream_flag. */
void streams_end_call(const struct torch_operator *op, uint64_t devices, unsigned flags);
