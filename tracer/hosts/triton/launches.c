/* Triton calls CompiledKernel.launch_metadata(grid, stream, *arguments) right before each launch, however it is made.
 */
#include "tracer/hosts/compiled/arguments.h"
#include "tracer/hosts/compiled/names.h"
#include "tracer/hosts/cuda/cuda.h"
#include "tracer/hosts/triton/hooks.h"
#include "tracer/hosts/triton/sampling.h"
#include "tracer/python/frames.h"

enum { CACHED_KERNELS = 4096, PROBES = 8, MOST_PARAMETERS = 256 };

/* A sample takes about as long as comparing this many bytes. */
enum { SAMPLE_COST = 1 << 16 };

static const struct blind_spot unreadable_kernel = {
    "compiled", "the code of a Triton kernel could not be read, so its stores were not checked",
    "Run it once with TRITON_INTERPRET=1."};
static const struct blind_spot unknown_stores = {
    "compiled", "a Triton kernel may store through an address that leads back to none of its tensors",
    "Pass the tensors themselves, not their addresses."};

struct request {
    PyObject *kernel_object;
    uint64_t stream;
    struct launch launch;
    int bound; /* parameters */
    bool has_unknown_pointer;
    int64_t arguments[MOST_PARAMETERS];
    bool are_known[MOST_PARAMETERS];
};

static struct kernel *read_kernel(PyObject *object)
{
    PYTHON_OWNED PyObject *stages = python_attribute(object, "asm");
    PyObject *code = stages ? py.PyDict_GetItemString(stages, "ttir") : NULL;
    const char *text = code && code->type == py.PyUnicode_Type ? py.PyUnicode_AsUTF8AndSize(code, NULL) : NULL;
    py.PyErr_Clear();
    return text ? kernel_parse(text) : NULL;
}

/* Triton names each compiled kernel by a hash of all that went into it. */
static const struct kernel *find_kernel(PyObject *object, uint64_t *identity_ret)
{
    static struct entry {
        uint64_t identity;
        struct kernel *kernel;
    } cache[CACHED_KERNELS];
    char hash[128];
    if (!copy_text_attribute(object, "hash", hash, sizeof hash))
        return NULL;
    uint64_t identity = *identity_ret = XXH3_64bits(hash, strlen(hash));
    struct entry *entry = NULL;
    for (uint64_t probe = 0; probe < PROBES && (!entry || (entry->identity && entry->identity != identity)); probe++)
        entry = &cache[(identity + probe) % CACHED_KERNELS];
    if (entry->identity != identity) {
        kernel_free(entry->kernel);
        *entry = (struct entry){identity, read_kernel(object)};
    }
    return entry->kernel;
}

static bool has_prefix(const PyObject *text, const char *prefix)
{
    char start[16] = "";
    if (text->type == py.PyUnicode_Type)
        python_copy_string(text, start, sizeof start);
    return strncmp(start, prefix, strlen(prefix)) == 0;
}

/* A descriptor, or a tensor that is given another type, keeps the tensor as `base`. */
static void bind_pointer(struct request *request, struct gathering *gathering, PyObject *value, uint64_t pointer)
{
    struct launch *launch = &request->launch;
    PYTHON_OWNED PyObject *base = python_array_type(value) ? NULL : python_attribute(value, "base");
    int index = launch->call->facts.count;
    if (index < KERNEL_MAX_POINTERS && !python_items(value).count)
        gather_object(gathering, base ?: value);
    if (launch->call->facts.count != index + 1) {
        request->has_unknown_pointer |= !python_array_type(base ?: value);
        return;
    }
    const struct compiled_operand *operand = &launch->call->operands[index];
    launch->pointers[index] = pointer;
    request->arguments[request->bound] = layout_of(operand).offset;
    request->are_known[request->bound] = !operand->facts.is_guess;
}

/* `type` is an entry of the kernel's signature. Constants have no parameter, and a tuple has one for each item. */
static void bind_argument(struct request *request, struct gathering *gathering, PyObject *type, PyObject *value)
{
    const struct kernel *kernel = request->launch.kernel;
    if (python_is_instance(type, py.PyTuple_Type) && python_is_instance(value, py.PyTuple_Type)) {
        struct python_items types = python_tuple_items(type), values = python_tuple_items(value);
        for (ssize_t i = 0; i < types.count && i < values.count; i++) {
            gathering->item++;
            bind_argument(request, gathering, types.items[i], values.items[i]);
        }
        return;
    }
    bool is_integer = python_is_instance(value, py.PyLong_Type);
    int64_t number = is_integer ? py.PyLong_AsLongAndOverflow(value, &(int){0}) : 0;
    if (is_integer)
        add_number(request->launch.call, number);
    if (has_prefix(type, "constexpr"))
        return;
    if (request->bound >= kernel->parameter_count) {
        request->bound++;
        return;
    }
    const struct kernel_parameter *parameter = &kernel->parameters[request->bound];
    request->arguments[request->bound] = number;
    request->are_known[request->bound] = is_integer;
    bool is_descriptor = has_prefix(type, "tensordesc");
    gathering->passes_addresses = !is_descriptor;
    if (parameter->pointer)
        bind_pointer(request, gathering, value, parameter->pointer);
    /* A descriptor's sizes and strides follow it, under its name. */
    do
        request->are_known[request->bound++] &= !is_descriptor;
    while (is_descriptor && request->bound < kernel->parameter_count && !kernel->parameters[request->bound].pointer &&
           strcmp(kernel->parameters[request->bound].name, parameter->name) == 0);
}

static bool bind_arguments(struct request *request, struct python_items arguments)
{
    PYTHON_OWNED PyObject *source = python_attribute(request->kernel_object, "src");
    PYTHON_OWNED PyObject *signature = python_attribute(source, "signature");
    struct gathering gathering = {request->launch.call};
    PyObject *name, *type;
    int position = 0;
    for (ssize_t at = 0; signature && position < arguments.count && py.PyDict_Next(signature, &at, &name, &type);
         position++) {
        gather_start(&gathering, position, name);
        bind_argument(request, &gathering, type, arguments.items[position]);
    }
    return request->bound == request->launch.kernel->parameter_count;
}

static bool read_grid(PyObject *grid, int64_t *sizes)
{
    struct python_items items = python_items(grid);
    for (ssize_t axis = 0; axis < 3; axis++)
        sizes[axis] = axis < items.count ? py.PyNumber_AsSsize_t(items.items[axis], NULL) : 1;
    py.PyErr_Clear();
    return items.count && sizes[0] >= 0 && sizes[1] >= 0 && sizes[2] >= 0;
}

static void name_launch(struct compiled_call *call)
{
    const struct request *request = call->facts.callee;
    copy_text_attribute(request->kernel_object, "name", call->name, sizeof call->name);
    name_operands(call, NULL);
}

static void report_stream(const struct compiled_call *call)
{
    const struct request *request = call->facts.callee;
    uint64_t devices = 0;
    FOR_EACH_OPERAND(operand, call) {
        unsigned device = operand->buffer.operand.device_index % 64;
        if (operand->buffer.operand.device_type == DEVICE_TYPE_CUDA && !(devices >> device & 1))
            cuda_queue((int)device, request->stream, 0);
        devices |= (uint64_t)(operand->buffer.operand.device_type == DEVICE_TYPE_CUDA) << device;
    }
}

/* Returns what could not be checked, or NULL. */
static const struct blind_spot *report_launch(struct request *request, PyObject *grid, struct python_items arguments)
{
    struct launch *launch = &request->launch;
    struct compiled_call *call = launch->call;
    launch->kernel = find_kernel(request->kernel_object, &call->facts.identity);
    if (!launch->kernel || launch->kernel->parameter_count > MOST_PARAMETERS || !read_grid(grid, launch->point.grid) ||
        !bind_arguments(request, arguments))
        return &unreadable_kernel;
    if (!launch->point.grid[0] || !launch->point.grid[1] || !launch->point.grid[2])
        return NULL;
    launch->point.arguments = request->arguments;
    launch->point.are_known = request->are_known;
    call->facts.host = &triton_host;
    call->facts.stack = launch_stack();
    call->facts.before_report = report_stream;
    if (call->facts.count) {
        launch_find_uses(launch, compiled_call_is_due(call, SAMPLE_COST));
        compiled_call_report(call);
    }
    return launch->kernel->has_unknown_stores || request->has_unknown_pointer ? &unknown_stores : NULL;
}

static __attribute__((noinline)) void notice_launch(struct python_items given)
{
    enum { KERNEL, GRID, STREAM, FIRST_ARGUMENT };
    struct request *request = given.count >= FIRST_ARGUMENT ? calloc(1, sizeof *request) : NULL;
    const struct blind_spot *blind_spot = &unreadable_kernel;
    if (request && (request->launch.call = compiled_call_create(0, name_launch, request))) {
        request->kernel_object = given.items[KERNEL];
        request->stream =
            given.items[STREAM]->type == py.PyLong_Type ? (uintptr_t)py.PyLong_AsVoidPtr(given.items[STREAM]) : 0;
        blind_spot = report_launch(request, given.items[GRID],
                                   (struct python_items){given.items + FIRST_ARGUMENT, given.count - FIRST_ARGUMENT});
        compiled_call_free(request->launch.call);
    }
    if (blind_spot)
        report_unchecked(blind_spot, launch_stack());
    free(request);
}

static PyObject *on_launch(PyObject *original, PyObject *arguments, PyObject *keywords)
{
    PyObject *result = py.PyObject_Call(original, arguments, keywords);
    if (result && !generated_code_stack)
        notice_launch(python_tuple_items(arguments));
    return result;
}

void hook_launches(PyObject *compiled_kernel)
{
    static PyMethodDef launch = {"launch_metadata", on_launch, METH_VARARGS | METH_KEYWORDS};
    wrap_python_method(compiled_kernel, &launch);
}
