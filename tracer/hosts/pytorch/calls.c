#include "tracer/hosts/pytorch/calls.h"

#include "tracer/hosts/pytorch/autograd.h"
#include "tracer/hosts/pytorch/contents.h"
#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/indexing.h"
#include "tracer/hosts/pytorch/joins.h"
#include "tracer/hosts/pytorch/python/bases.h"
#include "tracer/hosts/pytorch/reassignments.h"
#include "tracer/hosts/pytorch/recomputation.h"
#include "tracer/hosts/pytorch/refinements.h"
#include "tracer/hosts/pytorch/tangents.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/python/holders/devices.h"
#include "tracer/record/operation.h"

static const struct blind_spot opaque_write = {
    "opaque", "a write to a tensor of a type that stridescope does not know was not checked",
    "Run the same code once on ordinary tensors to check it."};
static const struct blind_spot nested_write = {
    "opaque", "a nested tensor was written while another operand shared its buffer, and the two could not be compared",
    "Read from a `clone()`, or use the `torch.jagged` layout."};

struct gathering {
    unsigned forms, written_forms; /* a bit for each enum tensor_form that was met, but the strided one */
    unsigned cpu_use;
    uint64_t math_bits;
    uint64_t stack;
    struct join *join; /* of the call's one list, or NULL */
    const char *written_sparse, *written_nested;
    struct device_work work;
    struct batch batch;
};

static inline void start_gathering(struct gathering *gathering, struct join *join, uint64_t stack)
{
    gathering->forms = gathering->written_forms = gathering->cpu_use = 0;
    gathering->math_bits = 0;
    gathering->stack = stack;
    gathering->join = join;
    gathering->written_sparse = gathering->written_nested = NULL;
    gathering->work = (struct device_work){0};
    batch_init(&gathering->batch);
}

static void notice_write(struct operand_record *operand)
{
    contents_notice_write(operand);
    if (autograd_is_accumulating())
        operand->use |= USE_BOOKKEEPING;
}

/* A kernel that needs its output in column-major order works in a copy of any other. */
static RARE bool output_is_replaced(const struct torch_operator *op, const struct ivalue *arguments)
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

static void add_tensor(struct gathering *gathering, const char *tensor, unsigned use, size_t parameter, size_t item);

/* Returns the use for a nested tensor's buffer, and 0 for any other form. */
static RARE unsigned add_other_form(struct gathering *gathering, const char *tensor, enum tensor_form form,
                                    unsigned use, size_t parameter, size_t item)
{
    bool is_written = use & STRIDESCOPE_WRITE;
    gathering->forms |= 1U << form;
    gathering->written_forms |= (unsigned)is_written << form;
    if (form == TENSOR_NESTED) {
        gathering->written_nested = is_written ? tensor : gathering->written_nested;
        return (use & ~(unsigned)USE_RESIZABLE) | STRIDESCOPE_PARTIAL | STRIDESCOPE_MAY_OVERLAP;
    }
    if (form == TENSOR_SPARSE && is_written) {
        gathering->written_sparse = tensor;
        use = STRIDESCOPE_READ | STRIDESCOPE_MAY_OVERLAP;
    }
    /* A transform wraps the results even of a call whose operands it has not wrapped. */
    if (form == TENSOR_SPARSE || (form == TENSOR_TRANSFORMED && use & STRIDESCOPE_RESULT))
        for (struct tensor_parts parts = tensor_parts(tensor); parts.begin < parts.end; parts.begin++)
            add_tensor(gathering, *parts.begin, use, parameter, item);
    return 0;
}

static HOT_PATH OUT_OF_LINE void add_tensor(struct gathering *gathering, const char *tensor, unsigned use,
                                            size_t parameter, size_t item)
{
    struct operand_record *operand = batch_next(&gathering->batch);
    enum tensor_form form = describe_tensor(tensor, operand);
    if (form != TENSOR_STRIDED &&
        (form == TENSOR_WITHOUT_BYTES || !(use = add_other_form(gathering, tensor, form, use, parameter, item))))
        return;
    /* It can alias nothing. */
    if (!operand->rank && use & STRIDESCOPE_READ && !(use & STRIDESCOPE_WRITE) && tensor_is_wrapped_number(tensor))
        return;
    operand->use = (uint16_t)(operand->device_type ? use : use | gathering->cpu_use);
    if (item && gathering->join && join_lands_on_itself(gathering->join, operand))
        operand->use |= STRIDESCOPE_MAY_OVERLAP;
    gathering->math_bits |= math_bits_of(tensor);
    operand->parameter = (uint8_t)parameter;
    operand->item = (uint32_t)item;
    if (use & STRIDESCOPE_WRITE)
        notice_write(operand);
    if (__builtin_expect(recomputation_is_possible, 0))
        recomputation_notice(tensor, operand, gathering->stack);
    if (operand->storage_bytes >= REFCOUNTS_LEAST_BYTES && operand->view)
        bases_notice(operand);
    streams_notice_tensor(&gathering->work, operand);
    batch_add(&gathering->batch);
}

static OUT_OF_LINE void add_list(struct gathering *gathering, struct ivalues items, unsigned use, size_t parameter)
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

static OUT_OF_LINE bool condition_holds(const struct parameter *parameter, const struct ivalue *arguments)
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

static bool shares_buffer(const char *nested, const struct torch_operator *op, const struct ivalue *arguments)
{
    for (const struct ivalue *value = arguments; value < arguments + op->parameter_count; value++)
        if (value->tag == TAG_TENSOR && value->object != nested &&
            FIELD(char *, value->object, TENSOR_STORAGE) == FIELD(char *, nested, TENSOR_STORAGE))
            return true;
    return false;
}

static const char *values_of(const char *sparse)
{
    return tensor_parts(sparse).end[-1];
}

static RARE void notice_other_forms(struct call *call, const struct gathering *gathering,
                                    const struct ivalue *arguments)
{
    call->has_other_forms = true;
    call->has_wrapper = gathering->forms & (1U << TENSOR_WRAPPER | 1U << TENSOR_TRANSFORMED);
    if (gathering->written_forms & 1U << TENSOR_OPAQUE)
        report_unchecked(&opaque_write, call->stack);
    if (gathering->written_nested && shares_buffer(gathering->written_nested, call->op, arguments))
        report_unchecked(&nested_write, call->stack);
    union operand_buffer buffer;
    if (gathering->written_sparse &&
        describe_tensor(values_of(gathering->written_sparse), &buffer.operand) == TENSOR_STRIDED) {
        call->sparse = gathering->written_sparse;
        call->sparse_storage = buffer.operand.storage;
    }
}

bool call_begin(struct call *call, const struct ivalue *arguments)
{
    const struct torch_operator *op = call->op;
    struct gathering gathering;
    struct join join;
    start_gathering(&gathering, op->pattern >= PATTERN_JOIN && join_start(&join, op, arguments) ? &join : NULL,
                    call->stack);
    for (size_t i = 0; i < op->parameter_count; i++) {
        if (arguments[i].tag != TAG_TENSOR && arguments[i].tag != torch.list_tag)
            continue;
        const struct parameter *parameter = &op->parameters[i];
        bool applies = parameter->conditional_use && condition_holds(parameter, arguments);
        gathering.cpu_use = parameter->cpu_use;
        if (op->works_in_column_major && parameter->use & STRIDESCOPE_READ && output_is_replaced(op, arguments))
            gathering.cpu_use |= STRIDESCOPE_MAY_OVERLAP;
        add_value(&gathering, &arguments[i], parameter->use | (applies ? parameter->conditional_use : 0), i);
    }
    if (gathering.forms & 1U << TENSOR_TRANSFORMED && !gathering.batch.spilled)
        return false;
    if (op->pattern && op->pattern < PATTERN_JOIN && !gathering.forms)
        indexing_report(op, arguments, &gathering.batch);
    if (op->blankness == BLANK_AS_SOURCE && streams_have_cuda)
        batch_for_each(operand, &gathering.batch)
            call->has_blank_source |= !operand->parameter && devices_is_blank(operand);
    bool needs_refining = op->refinement || gathering.math_bits;
    operation_begin(&gathering.batch, needs_refining ? refine_uses(op, arguments, &gathering.batch) : op->id,
                    call->stack);
    call->work = gathering.work;
    streams_begin_call(op);
    if (gathering.forms)
        notice_other_forms(call, &gathering, arguments);
    if (op->role == ROLE_PRECEDES_REASSIGNMENT)
        reassignments_notice(arguments[0].object, &gathering.batch, call->stack);
    else if (op->role == ROLE_HANDS_OVER_TANGENT && arguments[1].tag == TAG_TENSOR)
        tangents_follow(arguments[1].object);
    return true;
}

/* Some operators update a sparse tensor's values in place, and others give it new ones. Only the outcome tells which.
 */
static RARE void report_sparse_write(const struct call *call, struct gathering *gathering)
{
    const char *values = values_of(call->sparse);
    if ((uintptr_t)FIELD(char *, values, TENSOR_STORAGE) != call->sparse_storage)
        return;
    start_gathering(gathering, NULL, call->stack);
    add_tensor(gathering, values, STRIDESCOPE_READ | STRIDESCOPE_WRITE, 0, 0);
    operation_report(&gathering->batch, call->op->id, call->stack);
}

void call_end(const struct call *call, struct ivalues results)
{
    const struct torch_operator *op = call->op;
    struct gathering gathering;
    start_gathering(&gathering, NULL, call->stack);
    gathering.work = call->work;
    for (const struct ivalue *result = results.begin; !op->returns_nothing_new && result < results.end; result++)
        add_value(&gathering, result, STRIDESCOPE_RESULT, (size_t)(result - results.begin));
    /* A wrapper's work shows in the calls that it makes. Other forms can hand out memory that only looks new. */
    if (gathering.work.is_more_than_view && !call->has_wrapper)
        streams_end_call(op, gathering.work.devices, call->has_other_forms ? STREAM_ONLY_ALLOCATES : 0);
    if (gathering.work.is_more_than_view && (op->blankness == BLANK_ALWAYS || call->has_blank_source))
        batch_for_each(result, &gathering.batch)
            if (result->device_type && result->storage != call->work.storage)
                devices_notice_blank(result);
    operation_end(&gathering.batch);
    if (call->sparse)
        report_sparse_write(call, &gathering);
    if (op->role == ROLE_HANDS_OVER_TANGENT && results.end - results.begin == 2)
        tangents_follow(results.begin[1].object);
}
