/*
 * Works out what one launch of a compiled kernel does with its operands, without running it and without reading device
 * memory. Its addresses are computed for the first and last few programs of the grid and the corners of each block.
 */
#pragma once

#include "tracer/hosts/compiled/call.h"
#include "tracer/hosts/triton/kernel.h"

struct launch {
    const struct kernel *kernel;
    struct compiled_call *call;
    struct kernel_point point;              /* its arguments and grid are filled in */
    uint64_t pointers[KERNEL_MAX_POINTERS]; /* for each operand of the call, its bit in the kernel's sets */
};

/* Sets the use of each operand. With `takes_sample` it also looks for whole operands, and for strides that are ignored.
 */
void launch_find_uses(struct launch *launch, bool takes_sample);
