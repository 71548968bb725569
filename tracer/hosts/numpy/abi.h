/* What the tracer assumes of NumPy's objects. attach.c checks it before anything is hooked. */
#pragma once

#include <limits.h>

#include "core/layout/layout.h"
#include "core/support/hot_paths.h"
#include "trace/format.h"
#include "tracer/hook/patch.h"
#include "tracer/python/ndarray.h"

enum { ARRAY_C_CONTIGUOUS = 0x1, ARRAY_F_CONTIGUOUS = 0x2 };

/* Offsets in a dtype. The item size moved and grew in NumPy 2. */
enum { DTYPE_KIND = 24, DTYPE_BYTE_ORDER = 26, DTYPE_ITEMSIZE_1 = 32, DTYPE_ITEMSIZE_2 = 40 };

/* Offsets in a ufunc. */
enum { UFUNC_INPUTS = 16, UFUNC_OUTPUTS = 20, UFUNC_NAME = 56, UFUNC_HAS_SIGNATURE = 104 };

/* The offset of the array in a flatiter. */
enum { FLATITER_ARRAY = 1320 };

/* Places in the tables of the C API. */
enum {
    API_ABI_VERSION = 0,
    API_ARRAY_TYPE = 2,
    API_FROM_ANY = 69,
    API_CHECK_FROM_ANY = 108,
    API_FROM_ARRAY = 109,
    API_SET_BASE = 282
};

extern struct numpy {
    struct stridescope_host host;
    int version; /* 12404 for 1.24.4 */
    int itemsize_offset;
    PyObject *core, *globals; /* the extension module, and the package's dictionary */
    PyObject *array_type, *flatiter_type, *ufunc_type, *integer_type, *number_type;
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

static inline struct array *array_of_flatiter(const PyObject *iterator)
{
    return FIELD(struct array *, iterator, FLATITER_ARRAY);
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
    return layout_size((struct ss_layout){.rank = array->rank, .sizes = array->sizes});
}

/* At its address. */
static inline struct ss_layout array_layout(const struct array *array)
{
    return (struct ss_layout){(intptr_t)array->data, dtype_itemsize(array->dtype), array->rank, array->sizes,
                              array->strides};
}

/* In row-major order, with no gaps. */
static inline bool is_dense(const struct array *array)
{
    return array->flags & ARRAY_C_CONTIGUOUS;
}

static inline bool is_native(const struct array *array)
{
    return FIELD(char, array->dtype, DTYPE_BYTE_ORDER) != '>';
}

static inline bool have_one_type(const struct array *a, const struct array *b)
{
    return a->dtype == b->dtype ||
           (dtype_kind(a->dtype) == dtype_kind(b->dtype) && dtype_itemsize(a->dtype) == dtype_itemsize(b->dtype) &&
            is_native(a) == is_native(b));
}

/* `other` may be any object, or NULL. */
static inline bool arrays_may_meet(const struct array *array, PyObject *other)
{
    return as_array(other) && layouts_may_meet(array_layout(array), array_layout((struct array *)other));
}

/* Some of an array's bytes. A field, `real` or `imag` has items of another kind than the array. */
struct part {
    struct ss_layout layout;
    char kind;
};

static inline struct part whole_of(const struct array *array)
{
    return (struct part){array_layout(array), dtype_kind(array->dtype)};
}

/* The array that stands for the storage: the one that owns the bytes, or took them from something else. */
static inline const struct array *array_root(const struct array *array)
{
    while (!(array->flags & ARRAY_OWNS_DATA) && as_array(array->base))
        array = (const struct array *)array->base;
    return array;
}
