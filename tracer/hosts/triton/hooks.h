/* The parts of the Triton host, as attach.c starts them. Each takes a class of Triton's. */
#pragma once

#include "trace/format.h"
#include "tracer/python/api.h"

extern const struct stridescope_host triton_host;

/* The stack of a launch, without the frames of Triton that only pass it on. */
uint64_t launch_stack(void);

/* launches.c: kernels that have been compiled for a device. */
void hook_launches(PyObject *compiled_kernel);

/* interpreter.c: kernels that run on the CPU under TRITON_INTERPRET=1. */
void hook_interpreter(PyObject *grid_executor);
