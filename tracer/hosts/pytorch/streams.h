/* Tells the cuda host on which stream each operator runs. */
#pragma once

#include "core/support/hot_paths.h"
#include "tracer/hosts/cuda/cuda.h"
#include "tracer/hosts/pytorch/operators.h"

/* Whether this is a build of PyTorch with CUDA. */
extern bool streams_have_cuda;

/* Does nothing in a build of PyTorch without CUDA. */
void streams_attach(void);

/* Follows the Python functions that give graphs' memory to ordinary allocations. */
void hook_graph_pools(void);

/* What a call's tensors say of its work on devices. It starts as zeros. */
struct device_work {
    uint64_t devices; /* a bit for each CUDA device */
    uint64_t storage; /* the first one on a device */
    bool is_more_than_view;
};

static inline void streams_notice_tensor(struct device_work *work, const struct operand_record *operand)
{
    if (!operand->device_type && !work->devices)
        return;
    if (!work->storage && !(operand->use & STRIDESCOPE_RESULT))
        work->storage = operand->storage;
    work->is_more_than_view |=
        operand->use & (STRIDESCOPE_READ | STRIDESCOPE_WRITE) || operand->storage != work->storage;
    if (operand->device_type == DEVICE_TYPE_CUDA && operand->data && operand->device_index < 64)
        work->devices |= UINT64_C(1) << operand->device_index;
}

static inline void streams_begin_call(const struct torch_operator *op)
{
    if (!op->is_aten)
        cuda_activity = (struct cuda_activity){0};
}

/* Right before the operation ends, if it is more than a view. `flags` are enum stream_flag. */
OUT_OF_LINE void streams_end_call(const struct torch_operator *op, uint64_t devices, unsigned flags);
