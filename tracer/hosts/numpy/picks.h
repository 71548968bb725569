/* The elements that an index with arrays or masks selects, listed in the order in which NumPy writes them. */
#pragma once

#include "tracer/hosts/numpy/index.h"

struct picks {
    struct ss_layout piece; /* at the address that the offsets count from */
    int64_t shift;          /* from the array's first element to there */
    int64_t *offsets;
    size_t count;
    struct grid selected; /* only its sizes matter: the selectors', broadcast together */
};

/* False, with nothing to free, if there are more than `limit` or the selectors cannot be read. Borrows from `index`. */
bool picks_of_index(struct ss_layout layout, const struct index *index, int64_t limit, struct picks *ret);

/* The same for a key that counts elements in row-major order, as `flat` does. NULL stands for all. */
bool picks_of_flat_key(struct ss_layout layout, PyObject *key, int64_t limit, struct picks *ret);

/* The same for a mask with one entry for each element. */
bool picks_of_mask(struct ss_layout layout, struct ss_layout mask, int64_t limit, struct picks *ret);

void picks_free(struct picks *picks);

/* These are true only if `object` surely selects no element. It may be NULL. The second takes numbers for a mask too.
 */
bool selects_nothing(PyObject *object);
bool is_all_false(PyObject *object);
