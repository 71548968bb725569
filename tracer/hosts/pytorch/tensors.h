/*
 * Describes a TensorImpl as an operand. A tensor that is not strided mostly keeps its data in tensors that are, its
 * parts: the indices and values of a sparse tensor, or the real tensor under vmap.
 */
#pragma once

#include "tracer/hosts/pytorch/abi.h"
#include "tracer/python/api.h"

enum tensor_form {
    TENSOR_STRIDED,
    TENSOR_WITHOUT_BYTES, /* undefined, meta or fake */
    TENSOR_WRAPPER,       /* a Python subclass that only wraps others, as a DTensor does */
    TENSOR_TRANSFORMED,   /* under vmap, grad or another torch.func transform */
    TENSOR_SPARSE,
    TENSOR_NESTED, /* described as its whole buffer, without a view id */
    TENSOR_OPAQUE, /* of an unknown type */
};

/* Looks up the subclasses of TensorImpl. One that a build does not export is opaque. */
void tensors_find_types(void);

/* Fills all of `operand` but its place in the operation, if the tensor is strided or nested. */
enum tensor_form describe_tensor(const char *tensor, struct operand_record *operand);

/* The same for a whole StorageImpl, as bytes. */
bool describe_storage(const char *storage, struct operand_record *operand);

bool tensor_is_plain(const char *tensor);

/* The tensors directly inside a transformed or sparse one. The values of a sparse tensor come last. */
struct tensor_parts {
    const char *const *begin, *const *end;
};

struct tensor_parts tensor_parts(const char *tensor);

typedef void part_visitor(const char *tensor, struct operand_record *operand, void *context);

/* Visits a strided or nested tensor itself, or else all such tensors inside it. For a wrapper it takes the GIL. */
void for_each_part(const char *tensor, part_visitor *visit, void *context);

/* May have a tag in its lowest bit. */
static inline PyObject *python_object_of(const char *tensor)
{
    return FIELD(PyObject *, tensor, torch.tensor_geometry + GEOMETRY_PYTHON_OBJECT);
}

/* Whether PyTorch made it from a number, for one call. */
static inline bool tensor_is_wrapped_number(const char *tensor)
{
    enum { GEOMETRY_FLAGS = GEOMETRY_DEVICE + 3, WRAPPED_NUMBER = 1 << 7 };
    return FIELD(uint8_t, tensor, torch.tensor_geometry + GEOMETRY_FLAGS) & WRAPPED_NUMBER;
}

/* python/objects.c. NULL if the object is no tensor. Needs no GIL. */
const char *tensor_of_object(const PyObject *object);

/* python/objects.c. Visits the parts of the tensors that are attributes of `object`. It takes the GIL. */
void for_each_attribute_part(PyObject *object, part_visitor *visit, void *context);
