/* Turns the boxed arguments and results of an operator call into events. */
#pragma once

#include "tracer/hosts/pytorch/abi.h"
#include "tracer/hosts/pytorch/operators.h"
#include "tracer/hosts/pytorch/streams.h"

struct call {
    const struct torch_operator *op;
    uint64_t stack;
    /* call_begin() fills in the rest, which must start as zeros. */
    bool has_wrapper;   /* so its real operands show only in the calls that it makes */
    const char *sparse; /* the sparse tensor that it writes, or NULL */
    uint64_t sparse_storage;
    bool has_other_forms; /* than the strided one */
    bool has_blank_source;
    struct device_work work;
};

/*
 * `arguments` has one value for each of the operator's parameters. Returns false, and begins nothing, for a call under
 * a torch.func transform: that only leads to other calls, on the real tensors.
 */
bool call_begin(struct call *call, const struct ivalue *arguments);
void call_end(const struct call *call, struct ivalues results);
