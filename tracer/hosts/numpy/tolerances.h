/*
 * Where NumPy does not copy an input that overlaps its output. Everywhere else it does, and overlap is no bug.
 * tests/e2e/hosts/test_numpy_differential.py checks this against the same calls on copies.
 */
#pragma once

#include <stdbool.h>

enum unguarded_loop {
    LOOP_LINE,        /* `a[::2] = a[:n]` and copyto in one dimension, with strides of one sign */
    LOOP_PIECES,      /* concatenate and stack with `out`; a list of arrays as the value */
    LOOP_FULL_MASK,   /* a mask of the array's own shape; place */
    LOOP_FLAT,        /* `a.flat[key] = value`; fill_diagonal */
    LOOP_INDEX_ARRAY, /* integer arrays, or a mask over some dimensions; put_along_axis */
    LOOP_OWN_INDEX,   /* the same, where the index is what overlaps */
};

bool is_unguarded(enum unguarded_loop loop);
