/* The operands of the ways in which NumPy assigns. The destination is parameter 0, the value 1, and a mask 2. */
#pragma once

#include "tracer/hosts/numpy/calls.h"
#include "tracer/hosts/numpy/replay.h"

enum { DESTINATION, VALUE, KEY };

/* `call->op` must be followed by a twin that has STRIDESCOPE_COPIES. `part` is NULL for all of the array. */
void add_assignment(struct numpy_call *call, const struct array *array, const struct part *part, PyObject *value);

/* How many indices are worth reading: a few always, and many if a verdict may depend on them. */
int64_t selection_limit(const struct array *array, PyObject *value, PyObject *index);

/* A write to `selection`, or to unknown elements if NULL. `from` is NULL, or the value as an unguarded loop reads it.
 */
void add_scatter(struct numpy_call *call, const struct array *array, struct selection *selection, PyObject *value,
                 const struct ss_layout *from, enum copy_order order);

/* A mask that is read while `array` is written. */
void add_mask(struct numpy_call *call, const struct array *array, const struct array *mask);

/* An index array that is read while the elements that it selects are written. `selection` may be NULL. */
void add_own_index(struct numpy_call *call, const struct array *array, struct selection *selection, PyObject *index);

/*
 * NumPy's `ptp` and, before 2.4, `fix` are written in Python. They store a first result in `out`, and then read their
 * input again. This says whether the call comes from `function` of NumPy's, and its input shares bytes with `out`.
 */
bool is_read_again(PyObject *input, PyObject *out, const char *function);

/* For a call whose writes to overlapping memory could not be worked out. */
extern const struct blind_spot unknown_elements;

static inline struct ss_layout row_of(struct ss_layout layout, int64_t row)
{
    return (struct ss_layout){layout.offset + row * layout.strides[0], layout.itemsize, layout.rank - 1,
                              layout.sizes + 1, layout.strides + 1};
}

/* The use of an input, given whether the loop reads it after overwriting it. */
static inline unsigned read_use(bool is_overwritten_first)
{
    return is_overwritten_first ? STRIDESCOPE_READ : READS;
}
