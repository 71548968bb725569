#include "tracer/hosts/pytorch/pseudo_operators.h"

#include "tracer/hosts/pytorch/tensors.h"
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

static void report(const struct pseudo_operator *meaning, struct batch *batch)
{
    uint64_t id = id_of_kind(RECORD_OPERATOR, (uintptr_t)meaning);
    if (!is_defined(id))
        define_operator(id, &torch_host, meaning->traits, (const char *[]){meaning->name, "self"}, 1);
    operation_report(batch, id, current_stack());
}

void report_pseudo_operation(const struct pseudo_operator *meaning, const char *tensor, const char *view)
{
    struct batch batch;
    batch_init(&batch);
    if (add_tensor(&batch, tensor, meaning->use) && (!view || add_tensor(&batch, view, STRIDESCOPE_RESULT)))
        report(meaning, &batch);
}

void report_storage_operation(const struct pseudo_operator *meaning, const char *storage)
{
    struct batch batch;
    batch_init(&batch);
    if (!describe_storage(storage, batch_next(&batch)))
        return;
    struct operand_record *whole = batch_next(&batch);
    whole->use = (uint16_t)meaning->use;
    if (meaning->use) {
        whole->rank = 1;
        whole->dims[0] = (int64_t)whole->storage_bytes;
        whole->dims[1] = 1;
    }
    batch_add(&batch);
    report(meaning, &batch);
}
