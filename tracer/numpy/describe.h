/* An array as an operand. Its address names the view, and its root's address names the storage. */
#pragma once

#include "tracer/numpy/abi.h"
#include "tracer/numpy/address_set.h"

/* Owners whose bytes may have moved from under their views. */
extern struct address_set resized_arrays;

static inline uint8_t kind_of(const PyObject *dtype)
{
    static const uint8_t kinds[256] = {['b'] = STRIDESCOPE_BOOL,
                                       ['i'] = STRIDESCOPE_INT,
                                       ['u'] = STRIDESCOPE_UINT,
                                       ['f'] = STRIDESCOPE_FLOAT,
                                       ['c'] = STRIDESCOPE_COMPLEX};
    return kinds[(uint8_t)dtype_kind(dtype)];
}

/* `part` holds addresses within `array`. Items of no size are described as one byte, of which there are none. */
static inline void describe_part(const struct array *array, struct ss_layout part, struct operand_record *operand)
{
    const struct array *root = array_root(array);
    unsigned flags = STORAGE_COUNTED | STORAGE_EXPOSED;
    struct ss_span bytes = {(intptr_t)root->data, (intptr_t)root->data};
    if (root->flags & ARRAY_OWNS_DATA) {
        bytes.end += array_size(root) * dtype_itemsize(root->dtype);
    } else {
        bytes = span_of(array_layout(root));
        flags |= STORAGE_BORROWED;
    }
    if (__builtin_expect(address_set_has(&resized_arrays, root), 0)) {
        struct ss_span own = span_of(array_layout(array));
        if (own.begin < own.end && (own.begin < bytes.begin || own.end > bytes.end)) {
            root = array;
            bytes = own;
            flags |= STORAGE_BORROWED | STORAGE_GONE;
        }
    }
    if (__builtin_expect(!part.itemsize, 0)) {
        static const int64_t zero;
        part = (struct ss_layout){part.offset, 1, 1, &zero, &zero};
    }
    *operand = (struct operand_record){
        .view = (uintptr_t)array,
        .storage = (uintptr_t)root,
        .data = (uint64_t)bytes.begin,
        .storage_bytes = (uint64_t)(bytes.end - bytes.begin),
        .offset = part.offset - bytes.begin,
        .itemsize = (uint32_t)part.itemsize,
        .rank = (uint8_t)part.rank,
        .kind = kind_of(array->dtype),
        .storage_flags = (uint8_t)flags,
    };
    for (int dim = 0; dim < part.rank; dim++) {
        operand->dims[dim] = part.sizes[dim];
        operand->dims[part.rank + dim] = part.strides[dim];
    }
}

static inline void describe_array(const struct array *array, struct operand_record *operand)
{
    describe_part(array, array_layout(array), operand);
}
