#include "tracer/hosts/pytorch/calls.h"

#include "tracer/hosts/pytorch/contents.h"
#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/indexing.h"
#include "tracer/hosts/pytorch/joins.h"
#include "tracer/hosts/pytorch/python/bases.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/record/operation.h"

static const struct blind_spot opaque_operand = {
    "opaque",
    "operands that are sparse, nested, quantized or under a torch.func transform such as vmap were not checked",
    "Run the same code once on plain tensors to check it."};

struct gathering {
    bool met_opaque, met_wrapper;
    unsigned cpu_use;
    struct join *join; /* of the call's one list, or NULL */
    struct batch batch;
};

static inline void start_gathering(struct gathering *gathering, struct join *join)
{
    gathering->met_opaque = gathering->met_wrapper = false;
    gathering->cpu_use = 0;
    gathering->join = join;
    batch_init(&gathering->batch);
}

/* A Python number, wrapped for this one call. It can alias nothing. A saved scalar looks the same in backward. */
static bool is_wrapped_number(const char *tensor, const struct operand_record *operand)
{
    return operand->rank == 0 && operand->storage_bytes == operand->itemsize && !python_object_of(tensor) &&
           operand->use & STRIDESCOPE_READ && !(operand->use & STRIDESCOPE_WRITE) && !autograd_has_recalled();
}

static void notice_write(struct operand_record *operand)
{
    lifetimes_notice_write(operand);
    contents_notice_write(operand);
    if (autograd_is_accumulating())
        operand->use |= USE_BOOKKEEPING;
}

/* A kernel that needs its output in column-major order works in a copy of any other. */
static bool output_is_replaced(const struct torch_operator *op, const struct ivalue *arguments)
{
    size_t out = 0;
    while (out + 1 < op->parameter_count && !(op->parameters[out].use & USE_RESIZABLE))
        out++;
    union operand_buffer buffer;
    const struct operand_record *operand = &buffer.operand;
    return op->parameters[out].use & USE_RESIZABLE &&
           describe_tensor(arguments[out].object, &buffer.operand) == TENSOR_STRIDED && operand->rank >= 2 &&
           operand->dims[operand->rank - 2] > 1 && operand->dims[2 * operand->rank - 2] != operand->itemsize;
}

static inline void add_tensor(struct gathering *gathering, const char *tensor, unsigned use, size_t parameter,
                              size_t item)
{
    struct operand_record *operand = batch_next(&gathering->batch);
    enum tensor_form form = describe_tensor(tensor, operand);
    if (form != TENSOR_STRIDED) {
        gathering->met_opaque |= form == TENSOR_OPAQUE;
        gathering->met_wrapper |= form == TENSOR_WRAPPER;
        return;
    }
    operand->use = (uint16_t)(operand->device_type ? use : use | gathering->cpu_use);
    if (item && gathering->join && join_lands_on_itself(gathering->join, operand))
        operand->use |= STRIDESCOPE_MAY_OVERLAP;
    operand->parameter = (uint8_t)parameter;
    operand->item = (uint32_t)item;
    if (use & STRIDESCOPE_WRITE)
        notice_write(operand);
    if (operand->storage_bytes >= REFCOUNTS_LEAST_BYTES)
        bases_notice(operand);
    if (!is_wrapped_number(tensor, operand))
        batch_add(&gathering->batch);
}

static void add_list(struct gathering *gathering, struct ivalues items, unsigned use, size_t parameter)
{
    for (const struct ivalue *item = items.begin; item < items.end; item++) {
        if (item->tag == TAG_TENSOR)
            add_tensor(gathering, item->object, use, parameter, (size_t)(item - items.begin) + 1);
        else if (item->tag == torch.list_tag)
            add_list(gathering, list_items(item), use, parameter);
        else if (item->tag != TAG_NONE)
            return;
    }
}

static inline void add_value(struct gathering *gathering, const struct ivalue *value, unsigned use, size_t parameter)
{
    if (value->tag == TAG_TENSOR)
        add_tensor(gathering, value->object, use, parameter, 0);
    else if (value->tag == torch.list_tag)
        add_list(gathering, list_items(value), use, parameter);
}

static bool condition_holds(const struct parameter *parameter, const struct ivalue *arguments)
{
    const struct ivalue *value = &arguments[parameter->condition];
    if (value->tag != torch.list_tag)
        return ivalue_is_set(value);
    unsigned wanted = parameter->condition_items;
    struct ivalues items = list_items(value);
    for (; items.begin < items.end; items.begin++, wanted >>= 1)
        if (wanted & 1 && items.begin->boolean)
            return true;
    return false;
}

bool call_begin(const struct torch_operator *op, const struct ivalue *arguments, uint64_t stack)
{
    struct gathering gathering;
    struct join join;
    start_gathering(&gathering, op->pattern >= PATTERN_JOIN && join_start(&join, op, arguments) ? &join : NULL);
    for (size_t i = 0; i < op->parameter_count; i++) {
        const struct parameter *parameter = &op->parameters[i];
        bool applies = parameter->conditional_use && condition_holds(parameter, arguments);
        gathering.cpu_use = parameter->cpu_use;
        if (op->works_in_column_major && parameter->use & STRIDESCOPE_READ && output_is_replaced(op, arguments))
            gathering.cpu_use |= STRIDESCOPE_MAY_OVERLAP;
        add_value(&gathering, &arguments[i], parameter->use | (applies ? parameter->conditional_use : 0), i);
    }
    if (op->pattern && op->pattern < PATTERN_JOIN)
        indexing_report(op, arguments, &gathering.batch);
    operation_begin(&gathering.batch, op->id, stack);
    if (gathering.met_opaque)
        report_unchecked(&opaque_operand, stack);
    return gathering.met_wrapper;
}

void call_end(const struct torch_operator *op, struct ivalues results)
{
    struct gathering gathering;
    start_gathering(&gathering, NULL);
    for (const struct ivalue *result = results.begin; !op->returns_nothing_new && result < results.end; result++)
        add_value(&gathering, result, STRIDESCOPE_RESULT, (size_t)(result - results.begin));
    operation_end(&gathering.batch);
}
