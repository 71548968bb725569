/*
 * A function gives an output a new buffer if its size or type does not fit, and many calls are correct only because of
 * that. So a call is reported once it has returned; one that throws is not reported. Only a use of freed memory, which
 * the program may not survive, is reported before.
 */
#include "tracer/hosts/opencv/calls.h"

#include "core/layout/order.h"
#include "tracer/hosts/opencv/replay.h"
#include "tracer/record/definitions.h"

enum { MAX_PARAMETERS = 6, MAX_ARRAYS = 10, NAME_BYTES = 12 };

struct parameter {
    char name[NAME_BYTES];
    char role; /* the mark before its name, or 0 */
    bool is_mat, is_returned;
    uint8_t argument;
};

/* A row of the table, parsed. */
static struct signature {
    const struct function *function;
    struct parameter parameters[MAX_PARAMETERS];
    uint8_t count;
} signatures[FUNCTION_LIMIT];

static uint16_t signature_numbers[INTERCEPT_COUNT];

struct array_argument {
    struct mat_snapshot before;
    const struct mat *header;
    uint8_t parameter;
    uint32_t item;
    char role;
    bool is_replaced;
};

struct call {
    const struct signature *signature;
    struct caller caller;
    struct array_argument arrays[MAX_ARRAYS];
    int count;
    bool is_masked;
    bool has_survived_overlap;
};

static void parse(const struct function *function, struct signature *ret)
{
    *ret = (struct signature){function};
    const char *at = function->parameters;
    for (uint8_t argument = 0; *at; argument++) {
        struct parameter parameter = {.argument = argument};
        if (strchr(">+%?~", *at))
            parameter.role = *at++;
        parameter.is_mat = *at == '*';
        at += parameter.is_mat;
        size_t length = strcspn(at, " ");
        memcpy(parameter.name, at, length < NAME_BYTES ? length : NAME_BYTES - 1);
        parameter.is_returned = parameter.is_mat && strcmp(parameter.name, "result") == 0;
        if (*at != '-' && ret->count < MAX_PARAMETERS)
            ret->parameters[ret->count++] = parameter;
        at += length + (at[length] == ' ');
    }
}

static bool is_written(char role)
{
    return role == '>' || role == '+' || role == '%';
}

static void add_array(struct call *call, const struct mat *header, uint8_t parameter, uint32_t item)
{
    if (call->count == MAX_ARRAYS)
        return;
    struct array_argument *array = &call->arrays[call->count++];
    array->header = header;
    array->parameter = parameter;
    array->item = item;
    array->role = call->signature->parameters[parameter].role;
    array->is_replaced = false;
    array->before.header = NULL;
    /* A Mat that is returned has not been constructed yet. */
    if (!call->signature->parameters[parameter].is_returned)
        mat_take(header, &array->before);
    call->is_masked |= array->role == '?' && array->before.header;
}

static void gather(struct call *call, const struct arguments *arguments)
{
    for (uint8_t i = 0; i < call->signature->count; i++) {
        const struct parameter *parameter = &call->signature->parameters[i];
        const struct array *array = (const void *)integer_argument(arguments, parameter->argument);
        if (parameter->is_mat) {
            add_array(call, (const void *)array, i, 0);
        } else if ((array->flags & ARRAY_KIND_MASK) == ARRAY_OF_MAT) {
            add_array(call, array->object, i, 0);
        } else if ((array->flags & ARRAY_KIND_MASK) == ARRAY_OF_MAT_VECTOR && !is_written(parameter->role)) {
            const struct mat_vector *vector = array->object;
            for (uint32_t item = 0; item < vector->end - vector->begin && call->count < MAX_ARRAYS - 1; item++)
                add_array(call, &vector->begin[item], i, item + 1);
        }
    }
}

static OUT_OF_LINE void report(const struct call *call, struct batch *batch, unsigned traits)
{
    const struct signature *signature = call->signature;
    const char *texts[1 + MAX_PARAMETERS] = {signature->function->name};
    for (int i = 0; i < signature->count; i++)
        texts[1 + i] = signature->parameters[i].name;
    operation_report(batch, opencv_operator(signature, traits, texts, signature->count), native_stack(call->caller));
}

/* Returns whether there was one. An output is left for later, since it may get a new buffer. */
static bool report_dangling_inputs(const struct call *call)
{
    struct batch batch;
    batch_init(&batch);
    bool dangles = false;
    for (const struct array_argument *array = call->arrays; array < call->arrays + call->count; array++) {
        if (!array->before.header)
            continue;
        if (mat_follow(&array->before, call->caller) && array->role != '>') {
            mat_add(&batch, &array->before, array->parameter,
                    is_written(array->role) ? STRIDESCOPE_WRITE : STRIDESCOPE_READ);
            dangles = true;
        }
    }
    if (dangles)
        report(call, &batch, 0);
    return dangles;
}

static bool are_same_elements(const struct mat_snapshot *a, const struct mat_snapshot *b)
{
    return layouts_are_identical(operand_layout(&a->operand), operand_layout(&b->operand));
}

static bool is_tolerated(enum tolerance tolerance, const struct mat_snapshot *input, const struct mat_snapshot *output)
{
    struct ss_layout read = operand_layout(&input->operand), written = operand_layout(&output->operand);
    if (tolerance == FAR_AHEAD && read.offset - written.offset >= VECTOR_REACH_BYTES)
        read.offset = written.offset;
    return ss_layouts_are_identical(&read, &written);
}

static unsigned use_of_input(const struct call *call, const struct array_argument *input)
{
    enum tolerance tolerance = call->signature->function->tolerance;
    /* With a mask, which elements are read and written is not known. */
    if (tolerance >= ANY_OVERLAP || input->role || call->is_masked || call->has_survived_overlap)
        return STRIDESCOPE_READ | STRIDESCOPE_MAY_OVERLAP;
    if (tolerance == IN_ORDER)
        return STRIDESCOPE_READ | STRIDESCOPE_MAY_BE_OUTPUT | STRIDESCOPE_IN_ORDER;
    for (const struct array_argument *output = call->arrays; output < call->arrays + call->count; output++)
        if (is_written(output->role) && output->before.header &&
            is_tolerated(tolerance, &input->before, &output->before))
            return STRIDESCOPE_READ | STRIDESCOPE_MAY_OVERLAP;
    return STRIDESCOPE_READ;
}

static unsigned use_of_output(const struct call *call, const struct array_argument *output)
{
    return STRIDESCOPE_WRITE | (call->is_masked || output->role == '%' ? STRIDESCOPE_PARTIAL : 0) |
           (output->role == '+' && call->signature->function->tolerance != NOT_JUDGED ? STRIDESCOPE_READ : 0);
}

/* In `cvtColor(roi, roi, ...)` a new buffer is what the program wants. */
static bool loses_its_place(const struct call *call, const struct array_argument *output)
{
    if (!output->is_replaced || !output->before.header || !output->before.is_part || !output->before.operand.storage)
        return false;
    for (const struct array_argument *input = call->arrays; input < call->arrays + call->count; input++)
        if (input != output && input->before.header && are_same_elements(&input->before, &output->before))
            return false;
    return true;
}

static bool is_replaced(const struct call *call, const struct mat *header)
{
    for (const struct array_argument *array = call->arrays; array < call->arrays + call->count; array++)
        if (array->header == header && array->is_replaced)
            return true;
    return false;
}

static void report_finished(struct call *call)
{
    struct batch batch;
    batch_init(&batch);
    unsigned traits = 0;
    struct mat_snapshot after;
    bool replaces_any = false;
    struct array_argument *const end = call->arrays + call->count;
    for (struct array_argument *array = call->arrays; array < end; array++) {
        if (!is_written(array->role))
            continue;
        mat_take(array->header, &after);
        array->is_replaced = !array->before.header || !after.header || !are_same_elements(&array->before, &after) ||
                             after.operand.data != array->before.operand.data;
        replaces_any |= array->is_replaced;
        if (!traits && after.header && loses_its_place(call, array)) {
            mat_add(&batch, &array->before, array->parameter, 0);
            traits = TRAIT_REPLACES_OUTPUT;
        } else if (array->is_replaced && array->before.header) {
            mat_forget(array->header);
        }
    }
    for (const struct array_argument *array = call->arrays; array < end; array++) {
        if (!is_written(array->role)) {
            /* The old buffer of a Mat that was input and output may be gone. */
            if (array->before.header && !(replaces_any && is_replaced(call, array->header)))
                mat_add(&batch, &array->before, array->parameter, use_of_input(call, array))->item = array->item;
        } else if (!array->is_replaced) {
            mat_add(&batch, &array->before, array->parameter, use_of_output(call, array));
        } else if (mat_take(array->header, &after), after.header) {
            mat_follow(&after, call->caller);
            mat_add(&batch, &after, array->parameter, STRIDESCOPE_RESULT);
        }
    }
    report(call, &batch, traits);
}

/* Whether the input overlaps the output in a way that the table does not vouch for. */
static bool is_in_doubt(const struct call *call, const struct array_argument *input,
                        const struct array_argument *output)
{
    return !input->role && input->before.header &&
           may_share_bytes(operand_layout(&input->before.operand), operand_layout(&output->before.operand)) &&
           use_of_input(call, input) == STRIDESCOPE_READ;
}

/* The output of a call that has such an input, or NULL. */
static const struct array_argument *output_in_doubt(const struct call *call)
{
    const struct array_argument *const end = call->arrays + call->count;
    if (call->signature->function->tolerance >= IN_ORDER)
        return NULL;
    for (const struct array_argument *output = call->arrays; output < end; output++)
        if (is_written(output->role) && output->before.header)
            for (const struct array_argument *input = call->arrays; input < end; input++)
                if (is_in_doubt(call, input, output))
                    return output;
    return NULL;
}

/* Returns `key` with the operand's layout mixed in. */
static uint64_t add_to_replay(struct replay *replay, uint64_t key, const struct call *call,
                              const struct array_argument *array)
{
    const struct parameter *parameter = &call->signature->parameters[array->parameter];
    const struct mat *mat = array->header;
    replay->operands[replay->count++] = (struct replay_operand){mat, parameter->argument, parameter->is_mat};
    for (int i = 0; i < 2 * array->before.operand.rank; i++)
        key = id_mix(key, (uint64_t)array->before.operand.dims[i]);
    return id_mix(key, (uint64_t)(mat->data - replay->operands[0].header->data));
}

static OUT_OF_LINE void forward_and_replay(struct call *call, const struct array_argument *output,
                                           const struct intercept *intercept, struct arguments *arguments)
{
    struct replay replay = {0};
    const struct mat before = *output->header;
    uint64_t key = add_to_replay(&replay, (uintptr_t)arguments->return_address, call, output);
    for (const struct array_argument *input = call->arrays; input < call->arrays + call->count; input++)
        if (input != output && input->before.header && !input->item && input->header->datastart < before.dataend &&
            before.datastart < input->header->dataend)
            key = add_to_replay(&replay, key, call, input);
    replay_begin(&replay, key, arguments);
    intercept_forward(intercept, arguments);
    if (output->header->data == before.data && output->header->u == before.u)
        call->has_survived_overlap = replay_agrees(&replay, intercept, arguments);
    replay_end(&replay);
}

static HOT_PATH bool on_call(const struct intercept *intercept, struct arguments *arguments)
{
    if (host_depth)
        return false;
    struct call call;
    call.signature = &signatures[signature_numbers[intercept_number(intercept)]];
    call.caller = caller_of(arguments);
    call.count = 0;
    call.is_masked = call.has_survived_overlap = false;
    gather(&call, arguments);
    if (report_dangling_inputs(&call))
        return false;
    const struct array_argument *doubted = output_in_doubt(&call);
    if (doubted)
        forward_and_replay(&call, doubted, intercept, arguments);
    else
        intercept_forward(intercept, arguments);
    report_finished(&call);
    return true;
}

void hook_function(const struct dl_phdr_info *module, const struct import *import, const struct function *function)
{
    const struct intercept *intercept = intercept_prepare(module, import, on_call);
    if (!intercept)
        return;
    size_t number = function_number(function);
    if (!signatures[number].function)
        parse(function, &signatures[number]);
    signature_numbers[intercept_number(intercept)] = (uint16_t)number;
    intercept_install(module, import, intercept);
}
