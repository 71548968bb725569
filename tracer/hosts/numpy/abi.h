/* What the tracer assumes of NumPy's objects. attach.c checks it before anything is hooked. */
#pragma once

#include <limits.h>

#include "trace/format.h"
#include "tracer/hook/patch.h"
#include "tracer/python/ndarray.h"

/*
 * On a small array, calls between short functions cost more than their work. So a hook that runs all the time has
 * everything inlined, but for what is rare or shared.
 */
#define HOT_PATH __attribute__((flatten, hot))
#define OUT_OF_LINE __attribute__((noinline))

enum { ARRAY_C_CONTIGUOUS = 0x1, ARRAY_F_CONTIGUOUS = 0x2 };

/* Offsets in a dtype. The item size moved and grew in NumPy 2. */
enum { DTYPE_KIND = 24, DTYPE_BYTE_ORDER = 26, DTYPE_ITEMSIZE_1 = 32, DTYPE_ITEMSIZE_2 = 40 };

/* Offsets in a ufunc. */
enum { UFUNC_INPUTS = 16, UFUNC_OUTPUTS = 20, UFUNC_NAME = 56, UFUNC_HAS_SIGNATURE = 104 };

/* Places in the tables of the C API. */
enum { API_ABI_VERSION = 0, API_ARRAY_TYPE = 2, API_SET_BASE = 282 };

extern struct numpy {
    struct stridescope_host host;
    int version; /* 12404 for 1.24.4 */
    int itemsize_offset;
    PyObject *core, *globals; /* the extension module, and the package's dictionary */
    PyObject *array_type, *flatiter_type, *ufunc_type, *integer_type;
    void **array_api, **ufunc_api;
    bool is_in_use;
    char folder[PATH_MAX];
} numpy;

bool numpy_comes_into_use(void);

/* False while all that has happened is NumPy importing itself, which checks nothing of the program's. */
static inline bool numpy_is_in_use(void)
{
    return __builtin_expect(numpy.is_in_use, 1) || numpy_comes_into_use();
}

/* NULL if `object` is NULL or no array. */
static inline struct array *as_array(PyObject *object)
{
    if (!object || object->type == numpy.array_type)
        return (struct array *)object;
    bool may_be_subclass = FIELD(ssize_t, object->type, TYPE_BASICSIZE) >= (ssize_t)sizeof(struct array);
    return may_be_subclass && py.PyType_IsSubtype(object->type, numpy.array_type) ? (struct array *)object : NULL;
}

bool type_overrides_ufuncs(PyObject *type);

/* Such an operand takes a ufunc's call over. What it then asks of NumPy is seen. */
static inline bool overrides_ufuncs(const PyObject *operand)
{
    PyObject *type = operand->type;
    return type != numpy.array_type && type != py.PyFloat_Type && type != py.PyLong_Type && type_overrides_ufuncs(type);
}

/* The low half: newer Pythons keep flags in the rest. */
static inline uint32_t reference_count(const struct array *array)
{
    return (uint32_t)array->head.references;
}

/* As NumPy reads a key or `out`: the items of a tuple, or else the one object. */
static inline struct python_items tuple_or_single(PyObject *const *object)
{
    return (*object)->type == py.PyTuple_Type ? python_items(*object) : (struct python_items){object, 1};
}

static inline char dtype_kind(const PyObject *dtype)
{
    return FIELD(char, dtype, DTYPE_KIND);
}

/* The low half is enough: an item cannot reach 2 GiB. */
static inline int64_t dtype_itemsize(const PyObject *dtype)
{
    return FIELD(int32_t, dtype, numpy.itemsize_offset);
}

static inline int64_t array_size(const struct array *array)
{
    int64_t size = 1;
    for (int dim = 0; dim < array->rank; dim++)
        size *= array->sizes[dim];
    return size;
}

/* At its address. */
static inline struct ss_layout array_layout(const struct array *array)
{
    return (struct ss_layout){(intptr_t)array->data, dtype_itemsize(array->dtype), array->rank, array->sizes,
                              array->strides};
}

/* Some of an array's bytes, as items. In a field, or in `real` or `imag`, those are of another kind than the array's.
 */
struct part {
    struct ss_layout layout;
    char kind;
};

static inline struct part whole_of(const struct array *array)
{
    return (struct part){array_layout(array), dtype_kind(array->dtype)};
}

static inline struct ss_span span_of(struct ss_layout layout)
{
    struct ss_span span;
    return ss_layout_span(&layout, &span) ? span : (struct ss_span){layout.offset, layout.offset};
}

static inline bool layouts_may_meet(struct ss_layout a, struct ss_layout b)
{
    return ss_spans_meet(span_of(a), span_of(b));
}

static inline bool layouts_are_identical(struct ss_layout a, struct ss_layout b)
{
    return ss_layouts_are_identical(&a, &b);
}

/* The array that stands for the storage: the one that owns the bytes, or took them from something else. */
static inline const struct array *array_root(const struct array *array)
{
    while (!(array->flags & ARRAY_OWNS_DATA) && as_array(array->base))
        array = (const struct array *)array->base;
    return array;
}
