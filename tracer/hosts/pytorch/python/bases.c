#include "tracer/hosts/pytorch/python/bases.h"

#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/record/refcounts.h"

/* How many C++ objects hold a tensor that Python code no longer can reach; 0 if it can. */
static uint32_t count_holders(const void *tensor)
{
    /* Since this function exists, a tensor that C++ holds owns one reference to its Python object, which owns one
     * back. Before, the tensor took the object over when Python dropped it, and tagged the pointer. */
    static int references_are_mutual = -1;
    if (references_are_mutual < 0)
        references_are_mutual = torch_symbol("_ZNK3c1010TensorImpl15incref_pyobjectEv") != NULL;

    uint32_t references = FIELD(uint32_t, tensor, REFERENCE_COUNT);
    const PyObject *object = python_object_of(tensor);
    if (!object || (uintptr_t)object & 1)
        return references;
    return references_are_mutual && references > 1 && (uint32_t)object->references == 1 ? references - 1 : 0;
}

void bases_notice(const struct operand_record *operand)
{
    if (operand->use & STRIDESCOPE_RESULT && FIELD(uint32_t, operand->storage, REFERENCE_COUNT) == 1)
        refcounts_notice_base(operand, count_holders);
    else
        refcounts_notice_view(operand);
}
