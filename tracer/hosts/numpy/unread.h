/*
 * Proves that a write into a copy was lost. Compiled code can read an array with no sign, so the proof is that the copy
 * ends in the very statement that wrote it, as in `a[mask][0] = 1`. A function of NumPy's that is written in Python
 * counts as a part of its caller's statement.
 */
#pragma once

#include "tracer/hosts/numpy/abi.h"

/* For a new array that the program may take for a view. If it returns true, the copy's end must be told. */
bool note_copy(const struct array *array);

void note_write(const struct array *array);

bool copy_ends_unread(const struct array *array);
