/*
 * Works out which elements `array[key]` means, without making a view and without running any of the program's code.
 * A key that NumPy would refuse may give any answer, but is never followed out of bounds.
 */
#pragma once

#include "tracer/hosts/numpy/abi.h"

enum index_form {
    INDEX_UNKNOWN, /* such as an object with __index__ */
    INDEX_BASIC,   /* integers, slices, Ellipsis, None, or a field's name */
    INDEX_FANCY,   /* there are arrays or lists as well */
};

enum { MOST_SELECTORS = 8 };

struct index {
    struct layout_buffer part; /* what the basic entries leave, with each selector at zero */
    char kind;                 /* of its items, if `dtype` was given */
    int selector_count;
    struct selector {
        PyObject *object; /* integers or a mask, in an array or a list */
        int dim;          /* the first of the array's that it indexes */
    } selectors[MOST_SELECTORS];
    int selected_at; /* how many dimensions of `part` come before the selected ones in the result */
};

static inline struct part index_part(const struct index *index)
{
    return (struct part){buffer_layout(&index->part), index->kind};
}

/* For `layout` at its address. `dtype` is needed only to look up a field, and may be NULL. */
enum index_form index_parse(struct ss_layout layout, PyObject *dtype, PyObject *key, struct index *ret);

/* A Python or NumPy integer, clipped to 64 bits. False for anything else. */
bool integer_of(PyObject *object, int64_t *ret);

/* The axis counted from the front; or -1 for NULL, None and a bad one. */
int axis_of(PyObject *given, const struct array *array);

/* For the `mode` of take, choose and put, which may be NULL. In the default mode they work in a copy of `out`. */
bool clips_or_wraps(PyObject *mode);

/* Whether NumPy can use the array, which may be NULL, as indices without converting it. */
static inline bool holds_positions(const struct array *array)
{
    return array && dtype_kind(array->dtype) == 'i' && dtype_itemsize(array->dtype) == sizeof(intptr_t) &&
           is_native(array);
}

/* Judged by its first item. */
static inline bool is_mask_list(struct python_items list)
{
    return list.count && (list.items[0] == py._Py_TrueStruct || list.items[0] == py._Py_FalseStruct);
}

/* NULL unless `object` is an array of booleans. */
static inline const struct array *as_mask(PyObject *object)
{
    const struct array *array = as_array(object);
    return array && dtype_kind(array->dtype) == 'b' ? array : NULL;
}
