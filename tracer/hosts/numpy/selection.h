/* The elements that a key with index arrays or masks selects, in the order in which NumPy writes them. */
#pragma once

#include "core/layout/index_set.h"
#include "tracer/hosts/numpy/index.h"

struct selection {
    struct index_set set;
    struct ss_layout piece; /* what each offset of the set selects, at the address that the offsets count from */
    int64_t shift;          /* from the array's first element to there */
    int list_count;
    int64_t *lists[MOST_SELECTORS]; /* indices that were given as Python lists */
};

void selection_free(struct selection *selection);

/* Declares a selection that is freed at the end of its scope. */
#define SELECTION(name)                                             \
    struct selection name __attribute__((cleanup(selection_free))); \
    (name).list_count = 0

/*
 * These fill a selection for `layout`, which is at its address. They return false if the indices cannot be read, or
 * there are more than `limit`. The selection borrows from their arguments.
 */
bool select_by_index(struct selection *ret, struct ss_layout layout, const struct index *index, int64_t limit);

/* The key counts elements in row-major order, as for `flat`. NULL stands for all. */
bool select_by_flat_key(struct selection *ret, struct ss_layout layout, PyObject *key, int64_t limit);

/* The mask has one entry for each element, in any shape. */
bool select_by_mask(struct selection *ret, struct ss_layout layout, struct ss_layout mask, int64_t limit);

/* These are true only if `object`, which may be NULL, surely selects nothing. The second takes numbers for a mask. */
bool selects_nothing(PyObject *object);
bool is_all_false(PyObject *object);
