#include "tracer/hosts/pytorch/pseudo_operators.h"

#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/python/holders/holders.h"
#include "tracer/record/definitions.h"
#include "tracer/record/operation.h"
#include "tracer/stack/stack.h"

static bool add_tensor(struct batch *batch, const char *tensor, unsigned use)
{
    while (describe_tensor(tensor, batch_next(batch)) == TENSOR_TRANSFORMED)
        tensor = *tensor_parts(tensor).begin;
    if (describe_tensor(tensor, batch_next(batch)) != TENSOR_STRIDED)
        return false;
    batch_next(batch)->use = (uint16_t)use;
    batch_add(batch);
    return true;
}

uint64_t pseudo_operator_id(const struct pseudo_operator *meaning)
{
    uint64_t id = id_of_kind(RECORD_OPERATOR, (uintptr_t)meaning);
    if (!is_defined(id))
        define_operator(id, &torch_host, meaning->traits, (const char *[]){meaning->name, "self"}, 1);
    return id;
}

void report_pseudo_operation(const struct pseudo_operator *meaning, const char *tensor, const char *view)
{
    struct batch batch;
    batch_init(&batch);
    if (add_tensor(&batch, tensor, meaning->use) && (!view || add_tensor(&batch, view, STRIDESCOPE_RESULT)))
        operation_report(&batch, pseudo_operator_id(meaning), current_stack());
}

static bool add_storage(struct batch *batch, const char *storage, unsigned use)
{
    batch_init(batch);
    struct operand_record *whole = batch_next(batch);
    if (!describe_storage(storage, whole))
        return false;
    whole->use = (uint16_t)use;
    if (use) {
        whole->rank = 1;
        whole->dims[0] = (int64_t)whole->storage_bytes;
        whole->dims[1] = 1;
    }
    batch_add(batch);
    return true;
}

void report_storage_operation(const struct pseudo_operator *meaning, const char *storage)
{
    struct batch batch;
    /* Saving reads the values of every holder. The analyzer works out by itself which views that concerns. */
    if (meaning->traits & TRAIT_SERIALISES && add_storage(&batch, storage, STRIDESCOPE_READ))
        holders_notice(&batch, pseudo_operator_id(meaning), current_stack());
    if (add_storage(&batch, storage, meaning->use))
        operation_report(&batch, pseudo_operator_id(meaning), current_stack());
}
