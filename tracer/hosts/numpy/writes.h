/* The operands of the ways in which NumPy assigns. The destination is parameter 0, the value 1, and a mask 2. */
#pragma once

#include "tracer/hosts/numpy/calls.h"
#include "tracer/hosts/numpy/ledger.h"
#include "tracer/hosts/numpy/tolerances.h"

enum { DESTINATION, VALUE, KEY };

/* `call->op` must be followed by a twin that has STRIDESCOPE_COPIES. `part` is NULL for all of the array. */
void add_assignment(struct numpy_call *call, const struct array *array, const struct part *part, PyObject *value);

/* How many picks are worth listing: a few always, and many if a verdict depends on it. `other` may be anything. */
int64_t picks_limit(const struct array *array, PyObject *value, PyObject *other);

/* A write to `picks`, or to unknown ones if NULL. `from` is NULL, or the value as an unguarded loop reads it. */
void add_scatter(struct numpy_call *call, const struct array *array, const struct picks *picks, PyObject *value,
                 const struct ss_layout *from, enum pace pace);

/* A mask that is read while `array` is written. */
void add_mask(struct numpy_call *call, const struct array *array, const struct array *mask);

static inline bool have_one_type(const struct array *a, const struct array *b)
{
    return a->dtype == b->dtype ||
           (dtype_kind(a->dtype) == dtype_kind(b->dtype) && dtype_itemsize(a->dtype) == dtype_itemsize(b->dtype) &&
            FIELD(char, a->dtype, DTYPE_BYTE_ORDER) == FIELD(char, b->dtype, DTYPE_BYTE_ORDER));
}

static inline bool arrays_may_meet(const struct array *array, PyObject *other)
{
    return as_array(other) && layouts_may_meet(array_layout(array), array_layout((struct array *)other));
}

/* The use of an input, given whether a replay went wrong. */
static inline unsigned read_use(bool is_overwritten_first)
{
    return is_overwritten_first ? STRIDESCOPE_READ : READS;
}
