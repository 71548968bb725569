/*
 * Sees operator calls without PyTorch's boxing, which costs more than all else that the tracer does and, in recent
 * versions, takes the GIL for each tensor that only Python holds.
 *
 * Calls of the C++ entry points are routed through pytorch_direct.S, and the arguments are read where the calling
 * convention puts them. An entry point is trusted only after one call has also gone the boxed way and both have agreed
 * on every argument and on the result. Any other is given back to the boxed way, which sees everything.
 */
#pragma once

#include "tracer/arch/arch.h"

#define DIRECT_MAX_ENTRIES 8192
#define DIRECT_ENTRY_BYTES 32
#define DIRECT_STUB_BYTES 16
#define DIRECT_FRAME_BYTES 64

#ifndef __ASSEMBLER__
#include "tracer/hosts/pytorch/abi.h"
#include "tracer/hosts/pytorch/operators.h"

/* The boxed way shows what it got for the call with this record. */
void direct_learn_arguments(const char *record, const struct torch_operator *op, const struct ivalue *arguments);
void direct_learn_results(const char *record, struct ivalues results);
#endif
