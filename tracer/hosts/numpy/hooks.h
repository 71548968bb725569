/* The parts of the NumPy host, as attach.c starts them. Each returns false if something essential is missing. */
#pragma once

#include "tracer/hosts/numpy/abi.h"

/* lifetimes.c: the ends of arrays, and resizing. */
bool hook_array_lifetimes(void);

/* records.c: the ends of structured scalars. */
bool hook_records(void);

/* subscripts.c: `a[key]` and `a.flat[key]`. */
bool hook_subscripts(void);

/* assignments.c: `a[key] = value`, also through `flat`, `real`, `imag`, `setfield` or a memoryview. */
bool hook_assignments(void);

/* copies.c: copyto, place, put, putmask and concatenate. */
bool hook_copies(void);

/* outputs.c: take, choose, argmax, argmin and the functions of business days. */
bool hook_outputs(void);

/* ufuncs.c: every ufunc, including those that other modules make later. */
bool hook_ufuncs(void);

/* functions.c: the remaining functions and methods, from a table. */
bool hook_functions(void);
