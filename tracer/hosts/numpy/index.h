/*
 * Works out which elements `array[key]` means, without making a view and without running any of the program's code.
 * A key that NumPy would refuse may give any answer, but is never followed out of bounds.
 */
#pragma once

#include "tracer/hosts/numpy/abi.h"
#include "tracer/hosts/numpy/walk.h"

enum index_form {
    INDEX_UNKNOWN, /* such as an object with __index__ */
    INDEX_BASIC,   /* integers, slices, Ellipsis, None, or a field's name */
    INDEX_FANCY,   /* there are arrays or lists as well */
};

enum { MOST_SELECTORS = 8 };

struct index {
    struct grid part; /* what the basic entries leave, with each selector at zero */
    char kind;        /* of its items, if `dtype` was given */
    int selector_count;
    struct selector {
        PyObject *object; /* integers or a mask, in an array or a list */
        int dim;          /* the first of the array's that it indexes */
    } selectors[MOST_SELECTORS];
    int selected_at; /* how many dimensions of `part` come before the selected ones in the result */
};

static inline struct part index_part(const struct index *index)
{
    const struct grid *part = &index->part;
    return (struct part){{part->offset, part->itemsize, part->rank, part->sizes, part->strides}, index->kind};
}

/* For `layout` at its address. `dtype` is needed only to look up a field, and may be NULL. */
enum index_form index_parse(struct ss_layout layout, PyObject *dtype, PyObject *key, struct index *ret);

/* A Python or NumPy integer, clipped to 64 bits. False for anything else. */
bool integer_of(PyObject *object, int64_t *ret);

/* NULL unless `object` is an array of booleans. */
static inline const struct array *as_mask(PyObject *object)
{
    const struct array *array = as_array(object);
    return array && dtype_kind(array->dtype) == 'b' ? array : NULL;
}
