#include "tracer/hosts/pytorch/autograd.h"
#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/python/arrays.h"
#include "tracer/python/frames.h"

enum { MEMBER_OBJECT = 16, MAX_NESTING = 4 };

/* PyMemberDef, which describes one of a class's `__slots__`. */
struct member {
    const char *name;
    int type;
    ssize_t offset;
    int flags;
    const char *doc;
};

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

static void visit_value(PyObject *value, part_visitor *visit, void *context)
{
    const char *tensor = tensor_of_object(value);
    if (tensor)
        for_each_part(tensor, visit, context);
}

static void visit_attributes(PyObject *object, part_visitor *visit, void *context)
{
    for (PyObject *type = object->type; type && python_is_heap_type(type); type = FIELD(PyObject *, type, TYPE_BASE))
        for (const struct member *slot = FIELD(void *, type, TYPE_MEMBERS); slot && slot->name; slot++)
            if (slot->type == MEMBER_OBJECT)
                visit_value(FIELD(PyObject *, object, slot->offset), visit, context);
    PYTHON_OWNED PyObject *dictionary = python_attribute(object, "__dict__");
    PyObject *value;
    for (ssize_t position = 0; dictionary && py.PyDict_Next(dictionary, &position, NULL, &value);)
        visit_value(value, visit, context);
}

void for_each_attribute_part(PyObject *object, part_visitor *visit, void *context)
{
    /* Wrappers can refer to each other. */
    static __thread int nesting;
    if (!object || !tensor_type || nesting == MAX_NESTING)
        return;
    int state = python_take_gil();
    nesting++;
    visit_attributes(object, visit, context);
    nesting--;
    python_release_gil(state);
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

static bool object_requires_grad(const PyObject *object)
{
    const char *tensor = tensor_of_object(object);
    return tensor && autograd_requires_grad(tensor);
}

void hook_objects(void)
{
    static struct array_type tensors = {&torch_host, NULL, describe_object, describe_by_id,
                                        .requires_grad = object_requires_grad};
    tensor_type = python_global("torch._C", "TensorBase");
    tensors.type = tensor_type;
    python_add_array_type(&tensors);
}
