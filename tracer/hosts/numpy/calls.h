/*
 * Reports one call of NumPy's:
 *
 *     struct numpy_call call;
 *     call_init(&call, &op);
 *     call_add(&call, parameter, use, object), ...
 *     call_start(&call);
 *     return call_finish(&call, real_function(...));
 *
 * A call normally becomes one record, written when it has returned. If it may crash or must be halted, it is begun
 * beforehand instead.
 */
#pragma once

#include <stddef.h>
#include <string.h>

#include "tracer/hosts/numpy/operators.h"
#include "tracer/hosts/numpy/selection.h"
#include "tracer/python/methods.h"
#include "tracer/record/operation.h"

struct numpy_call {
    const struct numpy_operator *op;
    const PyObject *ufunc;
    const struct array *written;
    uint64_t stack;                      /* 0 until it is needed */
    struct selection *selection;         /* of the first operand */
    const struct blind_spot *blind_spot; /* reported unless NumPy refuses the call */
    bool begins_early;                   /* it is begun before it runs */
    bool may_be_elided;                  /* NumPy itself may have chosen a temporary as the output */
    bool uses_blas;                      /* set it before operands are added */
    struct batch batch;
};

static inline void call_init(struct numpy_call *call, const struct numpy_operator *op)
{
    memset(call, 0, offsetof(struct numpy_call, batch));
    call->op = op;
    batch_init(&call->batch);
}

/* `part` is NULL for all of the array. `item` counts from 1 in a list, and is otherwise 0. */
void call_add_array(struct numpy_call *call, int parameter, unsigned use, const struct array *array,
                    const struct part *part, uint32_t item);

/* False unless the object is another host's tensor in host memory, which NumPy reads in place. */
bool describe_foreign(PyObject *object, struct operand_record *ret);

/* Adds an array, those in a list or tuple, or another host's tensor. Anything else, and NULL, is left out. */
void call_add(struct numpy_call *call, int parameter, unsigned use, PyObject *object);

void call_start(struct numpy_call *call);

/* These return what they are given, which tells whether NumPy raised an error. */
PyObject *call_finish(struct numpy_call *call, PyObject *result);
int call_finish_status(struct numpy_call *call, int status);

/* Starts the call, makes it and finishes it. */
static inline PyObject *call_forward(struct numpy_call *call, const struct method_call *method)
{
    call_start(call);
    return call_finish(call, method_forward(method));
}

/* Reports afterwards what made a view of `source`, or else read it with `use`. Either object may be anything. */
PyObject *report_derived(const struct numpy_operator *op, PyObject *source, unsigned use, PyObject *result);
