#include "tracer/hosts/pytorch/custom_operators.h"

#include <ctype.h>

#include "tracer/hosts/compiled/lifelines.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/python/frames.h"

bool is_custom_operator(const char *name)
{
    static const char *const own[] = {"aten::", "prim::",     "prims::",    "quantized::", "_quantized::", "sparse::",
                                      "mkl::",  "mkldnn::",   "onednn::",   "inductor::",  "c10d::",       "c10d_",
                                      "_c10d_", "_dtensor::", "symm_mem::", "fsdp::",      "profiler::"};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (strncmp(name, own[i], strlen(own[i])) == 0)
            return false;
    return true;
}

const void *custom_operator_caller(const void *frame)
{
    while (python_caller(frame) && (python_is_shim(frame) || python_frame_is_in(frame, "/torch/_ops.py") ||
                                    python_frame_is_in(frame, "/torch/_library/custom_ops.py")))
        frame = python_caller(frame);
    return frame;
}

static bool describe_by_id(const void *storage, struct operand_record *operand)
{
    return describe_storage(storage, operand);
}

static void add_tensor(struct compiled_call *call, const char *tensor, unsigned use, size_t parameter, size_t item)
{
    static const struct array_type boxed_tensors = {&torch_host, .describe_storage = describe_by_id};
    union operand_buffer buffer;
    struct operand_record *record = &buffer.operand;
    if (describe_tensor(tensor, record) != TENSOR_STRIDED || tensor_is_wrapped_number(tensor))
        return;
    record->parameter = (uint8_t)parameter;
    record->item = (uint32_t)item;
    struct compiled_operand *operand = compiled_call_add_known(call, &boxed_tensors, record);
    if (!operand)
        return;
    operand->view_lifeline = lifeline_attach(record->view);
    operand->storage_lifeline = lifeline_attach(record->storage);
    operand->facts.declared = use & STRIDESCOPE_WRITE ?: STRIDESCOPE_READ;
}

/* A schema that PyTorch has inferred from a C++ signature calls its parameters _0, _1 and so on, and promises nothing.
 */
static bool makes_promises(const struct torch_operator *op)
{
    const char *name = FIELD(char *, op->schema, SCHEMA_NAME);
    const char *first = FIELD(char *, schema_argument(op->schema, 0), ARGUMENT_NAME);
    return !(first[0] == '_' && isdigit((unsigned char)first[1])) && name[strlen(name) - 1] != '_';
}

struct compiled_call *custom_operator_watch(const struct torch_operator *op, const struct ivalue *arguments,
                                            uint64_t stack)
{
    struct compiled_call *call = op->parameter_count ? compiled_call_create(op->id, NULL, NULL) : NULL;
    if (!call)
        return NULL;
    for (size_t i = 0; i < op->parameter_count; i++) {
        struct ivalues items = arguments[i].tag == torch.list_tag ? list_items(&arguments[i]) : (struct ivalues){0};
        if (arguments[i].tag == TAG_TENSOR)
            add_tensor(call, arguments[i].object, op->parameters[i].use, i, 0);
        for (const struct ivalue *item = items.begin; item < items.end && item->tag <= TAG_TENSOR; item++)
            if (item->tag == TAG_TENSOR)
                add_tensor(call, item->object, op->parameters[i].use, i, (size_t)(item - items.begin) + 1);
    }
    if (!call->facts.count) {
        compiled_call_free(call);
        return NULL;
    }
    call->facts.operator_id = op->id;
    call->facts.stack = stack;
    call->facts.has_binding_schema = makes_promises(op);
    compiled_call_begin(call);
    return call;
}
