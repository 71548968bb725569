/*
 * The operator calls that a thread is inside.
 *
 * Only the outermost call counts: kernels alias on purpose in the operators that they call. But what Python code does
 * inside an operator is the program's own again, and so is what a custom operator or a wrapper subclass does.
 */
#pragma once

#include "tracer/hosts/pytorch/abi.h"
#include "tracer/hosts/pytorch/operators.h"

/* The thread is inside a kernel for as long as `*word` is `value`. pytorch_direct.S reads this too. */
extern __thread struct kernel_watch {
    const void *const *word;
    const void *value;
} kernel_watch;

static inline bool is_inside_kernel(void)
{
    return *kernel_watch.word == kernel_watch.value;
}

/* Whether a Python frame is calling an operator as `torch.ops.aten.add.Tensor(...)` does. */
bool is_in_torch_ops(const void *frame);

/* From now on, what this thread does outside Python code is part of calls that other threads have reported. */
void open_calls_hide_thread(void);

enum call_outcome {
    CALL_OPENED,
    CALL_PASSED_ON, /* see call_begin() */
    CALL_TOO_DEEP,
};

/* Reports the beginning of a call, which `owner` identifies. Only a call that was opened must be closed. */
enum call_outcome open_call(const void *owner, const struct torch_operator *op, const struct ivalue *arguments);

/* The operator of the innermost open call, if that is `owner`'s; else NULL. */
const struct torch_operator *open_call_of(const void *owner);

/* These end the innermost call. */
void close_call(struct ivalues results);
void close_refused_call(void);

/* The stack of the operator that is running, or else the current one. */
uint64_t open_call_stack(void);
