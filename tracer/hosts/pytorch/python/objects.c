#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/python/arrays.h"

static PyObject *tensor_type;
static _Atomic int tensor_offset;

/* The pointer follows the object's header, in older versions after a flag. The tensor points back at the object. */
static int find_tensor_offset(const PyObject *object)
{
    for (int offset = sizeof *object; offset <= (int)(sizeof *object + sizeof(void *)); offset += sizeof(void *)) {
        const char *tensor = FIELD(char *, object, offset);
        if ((uintptr_t)tensor % sizeof(void *) == 0 &&
            is_readable(tensor + torch.tensor_geometry + GEOMETRY_PYTHON_OBJECT) && python_object_of(tensor) == object)
            return offset;
    }
    return 0;
}

const char *tensor_of_object(const PyObject *object)
{
    if (!object || !tensor_type || !python_is_instance(object, tensor_type))
        return NULL;
    if (!tensor_offset)
        tensor_offset = find_tensor_offset(object);
    return tensor_offset ? FIELD(char *, object, tensor_offset) : NULL;
}

static bool describe_object(PyObject *object, struct operand_record *operand)
{
    const char *tensor = tensor_of_object(object);
    return tensor && describe_tensor(tensor, operand) == TENSOR_STRIDED;
}

static bool describe_by_id(const void *storage, struct operand_record *operand)
{
    return describe_storage(storage, operand);
}

void hook_objects(void)
{
    static struct array_type tensors = {&torch_host, NULL, describe_object, describe_by_id};
    tensor_type = python_global("torch._C", "TensorBase");
    tensors.type = tensor_type;
    python_add_array_type(&tensors);
}
