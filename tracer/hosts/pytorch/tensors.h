/* A TensorImpl as an operand. */
#pragma once

#include "tracer/hosts/pytorch/abi.h"
#include "tracer/python/api.h"

enum tensor_form {
    TENSOR_STRIDED,
    TENSOR_WITHOUT_BYTES, /* undefined, meta or fake */
    TENSOR_WRAPPER,       /* a Python subclass that only wraps others, as a DTensor does */
    TENSOR_OPAQUE,        /* sparse, nested, batched, quantized, or of an unknown type */
};

/* Fills all of `operand` but its place in the operation, if the tensor is strided. */
enum tensor_form describe_tensor(const char *tensor, struct operand_record *operand);

/* The same for a whole StorageImpl, as bytes. */
bool describe_storage(const char *storage, struct operand_record *operand);

/* May have a tag in its lowest bit. */
static inline PyObject *python_object_of(const char *tensor)
{
    return FIELD(PyObject *, tensor, torch.tensor_geometry + GEOMETRY_PYTHON_OBJECT);
}

/* objects.c. NULL if the object is no tensor. Needs no GIL. */
const char *tensor_of_object(const PyObject *object);
