/*
 * The interpreter runs a kernel on the CPU, so a launch is compared like any call into compiled code. Its loads and
 * stores go through a few C functions, each of which gets an array of addresses and a mask.
 */
#include "tracer/hosts/compiled/arguments.h"
#include "tracer/hosts/compiled/names.h"
#include "tracer/hosts/triton/hooks.h"
#include "tracer/hosts/triton/trails.h"

enum { SAMPLED_LANES = 16 };

static __thread struct running_launch {
    struct compiled_call *call;
    struct trail *trails;
    uint64_t *last_blocks; /* for each operand, a hash of the block that it was last reached at */
} running;

struct access_form {
    int addresses, mask; /* their positions */
    bool stores;
};

static bool describe_block(const struct method_call *method, int position, struct operand_record *record)
{
    PyObject *array = method_argument(method, position, NULL);
    const struct array_type *type = array ? python_array_type(array) : NULL;
    return type && type->describe(array, record) && !record->device_type;
}

/* An address does not say which pointer it came from, but it lies within or just after that operand. */
static int find_operand(int64_t first, int64_t last)
{
    int found = -1;
    for (int i = 0; i < running.call->facts.count; i++) {
        struct ss_layout layout = layout_of(&running.call->operands[i]);
        struct ss_span span = span_of(layout);
        if (first < span.begin || (first >= span.end && first >= packed_span(layout).end))
            continue;
        if (layout_holds(layout, first) && layout_holds(layout, last))
            return i;
        const struct operand_record *record = &running.call->operands[i].buffer.operand;
        bool is_in_storage = (uint64_t)first < record->data + record->storage_bytes;
        if (found < 0 || (is_in_storage && layout.offset > layout_of(&running.call->operands[found]).offset))
            found = i;
    }
    return found;
}

static int64_t address_at(struct ss_layout addresses, int64_t lane)
{
    return *(const int64_t *)layout_address_at(addresses, lane);
}

static bool is_active(struct ss_layout mask, int64_t lane)
{
    return *(const char *)layout_address_at(mask, lane);
}

static void follow_block(struct ss_layout addresses, struct ss_layout mask, bool stores)
{
    int64_t first = 0, last = layout_size(addresses) - 1;
    while (first <= last && !is_active(mask, first))
        first++;
    while (first < last && !is_active(mask, last))
        last--;
    int index = first <= last ? find_operand(address_at(addresses, first), address_at(addresses, last)) : -1;
    if (index < 0)
        return;
    const struct compiled_operand *operand = &running.call->operands[index];
    /* An update in place reaches each block twice. */
    uint64_t block = (uint64_t)address_at(addresses, first) ^ (uint64_t)address_at(addresses, last) << 24;
    bool is_new = running.last_blocks[index] != block;
    running.last_blocks[index] = block;
    trail_add_block(&running.trails[index], address_at(addresses, first), address_at(addresses, last));
    for (int64_t i = 0; i <= SAMPLED_LANES; i++) {
        int64_t lane = i == 1 && first < last ? first + 1 : first + (last - first) * i / SAMPLED_LANES;
        if (is_active(mask, lane))
            trail_add(&running.trails[index], operand, address_at(addresses, lane), stores, is_new);
    }
}

static PyObject *on_access(const struct method_call *method)
{
    const struct access_form *form = method->hook->context;
    union operand_buffer addresses, mask;
    if (running.trails && describe_block(method, form->addresses, &addresses.operand) &&
        describe_block(method, form->mask, &mask.operand) && addresses.operand.itemsize == sizeof(int64_t) &&
        layout_size(operand_layout(&addresses.operand)) == layout_size(operand_layout(&mask.operand)))
        follow_block(operand_layout(&addresses.operand), operand_layout(&mask.operand), form->stores);
    return method_forward(method);
}

static void name_launch(struct compiled_call *call)
{
    PyObject *executor = (PyObject *)call->facts.callee;
    PYTHON_OWNED PyObject *function = python_attribute(executor, "fn");
    PYTHON_OWNED PyObject *names = python_attribute(executor, "arg_names");
    copy_text_attribute(function, "__name__", call->name, sizeof call->name);
    name_operands(call, names);
}

static bool needs_trails(const struct compiled_call *call)
{
    FOR_EACH_OPERAND(operand, call)
        if (packing_of(layout_of(operand)) != PACKING_ROW_MAJOR && !is_on_device(operand))
            return true;
    return false;
}

static PyObject *run_watched(struct compiled_call *call, PyObject *original, PyObject *arguments, PyObject *keywords)
{
    struct running_launch outer = running;
    running = (struct running_launch){call};
    if (needs_trails(call) && (running.last_blocks = calloc((size_t)call->facts.count, sizeof *running.last_blocks)))
        running.trails = calloc((size_t)call->facts.count, sizeof *running.trails);
    compiled_call_begin(call);
    PyObject *result = py.PyObject_Call(original, arguments, keywords);
    if (running.trails)
        trails_judge(call, running.trails, NULL, false);
    compiled_call_end(call, result != NULL);
    free(running.trails);
    free(running.last_blocks);
    running = outer;
    return result;
}

static void gather_descriptors(struct gathering *gathering, PyObject *argument)
{
    struct python_items items =
        argument->type == py.PyTuple_Type ? python_tuple_items(argument) : (struct python_items){0};
    for (ssize_t i = 0; i < items.count; i++) {
        gathering->item = (uint32_t)i + 1;
        gather_descriptors(gathering, items.items[i]);
    }
    if (strcmp(FIELD(char *, argument->type, TYPE_NAME), "TensorDescriptor") != 0)
        return;
    PYTHON_OWNED PyObject *base = python_attribute(argument, "base");
    gather_object(gathering, base ?: py._Py_NoneStruct);
}

static PyObject *on_launch(PyObject *original, PyObject *arguments, PyObject *keywords)
{
    struct python_items given = python_tuple_items(arguments);
    struct method_arguments rest = {{given.items + 1, given.count - 1}, .dictionary = keywords};
    struct gathering gathering = {0};
    if (given.count > 0)
        gather_arguments(&gathering, rest);
    for (int i = 0; i < rest.positional.count; i++) {
        gather_start(&gathering, i, NULL);
        gather_descriptors(&gathering, rest.positional.items[i]);
    }
    struct compiled_call *call = gathered_call(&gathering);
    if (!call)
        return py.PyObject_Call(original, arguments, keywords);
    PYTHON_OWNED PyObject *function = python_attribute(given.items[0], "fn");
    call->facts.identity = (uintptr_t)function;
    call->facts.find_names = name_launch;
    call->facts.callee = given.items[0];
    call->facts.host = &triton_host;
    call->facts.stack = launch_stack();
    call->facts.ignores_nested = true;
    gather_numbers(call, rest);
    return run_watched(call, original, arguments, keywords);
}

void hook_interpreter(PyObject *grid_executor)
{
    static PyMethodDef launch = {"__call__", on_launch, METH_VARARGS | METH_KEYWORDS};
    static const struct access_form load = {0, 1}, store = {0, 2, true}, update = {1, 3, true};
    static const struct method_row rows[] = {
        {"triton._C.libtriton.interpreter.load", on_access, &load},
        {"triton._C.libtriton.interpreter.store", on_access, &store},
        {"triton._C.libtriton.interpreter.atomic_rmw", on_access, &update},
        {0},
    };
    hook_methods(rows);
    wrap_python_method(grid_executor, &launch);
}
