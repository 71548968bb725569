#include "tracer/python/arrays.h"

#include "tracer/python/holders/holders.h"

const struct array_type *array_types[MAX_ARRAY_TYPES + 1];

void python_add_array_type(const struct array_type *type)
{
    static int count;
    if (type->type && count < MAX_ARRAY_TYPES)
        array_types[count++] = type;
    holders_attach();
}

bool python_introduce_array(PyObject *object, struct operand_record *operand)
{
    const struct array_type *type = python_array_type(object);
    if (!type || !type->describe(object, operand))
        return false;
    if (type->prepare) {
        type->flush();
        type->prepare(object, false, operand);
    }
    return true;
}
