#include "tracer/hosts/compiled/addresses.h"
#include "tracer/hosts/pytorch/contents.h"
#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/open_calls.h"
#include "tracer/hosts/pytorch/pseudo_operators.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/python/methods.h"
#include "tracer/python/stack.h"
#include "tracer/record/operation.h"

static bool (*real_load)(char **caster, PyObject *object, bool converts);

/*
 * pybind11 turns an argument into an at::Tensor. What the extension then does through raw pointers is not seen.
 * An operator's arguments and results can come this way too, but those are reported with the operator.
 */
static bool on_load(char **caster, PyObject *object, bool converts)
{
    static const struct pseudo_operator extension_call = {"a call of a C++ extension", STRIDESCOPE_ESCAPES};
    bool loaded = real_load(caster, object, converts);
    if (loaded && !is_inside_kernel() && !is_in_torch_ops(python_frame(python_thread())))
        report_pseudo_operation(&extension_call, *caster, NULL);
    return loaded;
}

void hook_extension_calls(void)
{
    static const struct import_hook hooks[] = {
        {"_ZN8pybind116detail11type_casterIN2at6TensorEvE4loadENS_6handleEb", on_load, &real_load},
        {0},
    };
    static struct import_table table = {hooks, torch_symbol};
    hook_imports(&table);
}

/* The tensor is the method's self, or the function's first argument. */
static PyObject *on_escape(const struct method_call *call)
{
    const char *tensor = tensor_of_object(call->self);
    if (!tensor)
        tensor = tensor_of_object(method_argument(call, 0, "data"));
    if (tensor)
        report_pseudo_operation(call->hook->context, tensor, NULL);
    return method_forward(call);
}

static PyObject *on_address(const struct method_call *call)
{
    addresses_remember(call->self);
    return on_escape(call);
}

static PyObject *on_numpy(const struct method_call *call)
{
    const char *tensor = tensor_of_object(call->self);
    if (tensor)
        contents_share(tensor);
    return on_escape(call);
}

static PyObject *on_data(const struct method_call *call)
{
    static const struct pseudo_operator data = {"Tensor.data"};
    PyObject *result = method_forward(call);
    const char *tensor = tensor_of_object(call->self), *view = tensor_of_object(result);
    if (tensor && view) {
        contents_follow_data(tensor);
        report_pseudo_operation(&data, tensor, view);
    }
    return result;
}

/* These run a Python function on each element, and do not count as a new version. */
static PyObject *on_elementwise_update(const struct method_call *call)
{
    static const struct pseudo_operator read = {"an argument of Tensor.map_", STRIDESCOPE_READ};
    PyObject *result = method_forward(call);
    const char *tensor = tensor_of_object(result);
    if (!tensor)
        return result;
    for (int position = 0; position < 2; position++) {
        const char *source = tensor_of_object(method_argument(call, position, NULL));
        if (source)
            report_pseudo_operation(&read, source, NULL);
    }
    report_pseudo_operation(call->hook->context, tensor, NULL);
    return result;
}

static PyObject *storage_type;

static const char *storage_of_object(PyObject *object)
{
    if (!object || !python_is_instance(object, storage_type))
        return NULL;
    PYTHON_OWNED PyObject *address = python_attribute(object, "_cdata");
    return address ? py.PyLong_AsVoidPtr(address) : NULL;
}

/* The storage is the method's self, or comes after a writer and a name. */
static PyObject *on_save(const struct method_call *call)
{
    static const struct pseudo_operator save = {"torch.save", .traits = TRAIT_SERIALISES};
    const char *storage = storage_of_object(call->self);
    if (!storage)
        storage = storage_of_object(method_argument(call, 2, NULL));
    if (storage)
        report_storage_operation(&save, storage);
    return method_forward(call);
}

static PyObject *on_byteswap(const struct method_call *call)
{
    static const struct pseudo_operator byteswap = {"UntypedStorage.byteswap", STRIDESCOPE_READ | STRIDESCOPE_WRITE};
    PyObject *result = method_forward(call);
    const char *storage = result ? storage_of_object(call->self) : NULL;
    if (storage)
        report_storage_operation(&byteswap, storage);
    return result;
}

static void report_storage(PyObject *object, const char *cause)
{
    const char *storage = storage_of_object(object);
    union operand_buffer buffer;
    if (storage && describe_storage(storage, &buffer.operand))
        report_mark(MARK_STORAGE_SEEN, python_stack(), 0, &buffer.operand, cause);
}

/* Seeing it before as well proves that what it leaves behind was still its own. */
static PyObject *on_storage_move(const struct method_call *call)
{
    report_storage(call->self, NULL);
    PyObject *result = method_forward(call);
    if (result)
        report_storage(call->self, call->hook->context);
    return result;
}

void hook_escapes(void)
{
    static const struct {
        const char *name;
        method_handler *handler;
        struct pseudo_operator meaning;
    } methods[] = {
        {"data_ptr", on_address, {"Tensor.data_ptr", STRIDESCOPE_ESCAPES}},
        {"untyped_storage", on_escape, {"Tensor.untyped_storage", STRIDESCOPE_ESCAPES}},
        {"tolist", on_escape, {"Tensor.tolist", STRIDESCOPE_READ}},
        {"numpy", on_numpy, {"Tensor.numpy", STRIDESCOPE_ESCAPES}},
        {"apply_", on_elementwise_update, {"Tensor.apply_", STRIDESCOPE_READ | STRIDESCOPE_WRITE}},
        {"map_", on_elementwise_update, {"Tensor.map_", STRIDESCOPE_READ | STRIDESCOPE_WRITE}},
        {"map2_", on_elementwise_update, {"Tensor.map2_", STRIDESCOPE_READ | STRIDESCOPE_WRITE}},
    };
    static const struct pseudo_operator const_data_ptr = {"Tensor.const_data_ptr", STRIDESCOPE_ESCAPES};
    static const struct pseudo_operator to_dlpack = {"torch.to_dlpack", STRIDESCOPE_ESCAPES};

    PyObject *module = python_global("torch", "_C");
    storage_type = python_global("torch._C", "StorageBase");
    PyObject *tensor_type = python_global("torch._C", "TensorBase");
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        hook_method(tensor_type, methods[i].name, methods[i].handler, &methods[i].meaning);
    hook_optional_method(tensor_type, "const_data_ptr", on_address, &const_data_ptr);
    hook_method(tensor_type, "data", on_data, NULL);
    hook_method(module, "_to_dlpack", on_escape, &to_dlpack);
    hook_optional_method(module, "_to_dlpack_versioned", on_escape, &to_dlpack);
    if (!hook_outcome("torch._C.StorageBase", HOOK_REQUIRED, storage_type))
        return;
    /* pybind11 wraps the function of a method. */
    PYTHON_OWNED PyObject *write_record =
        python_attribute(python_global("torch._C", "PyTorchFileWriter"), "write_record");
    hook_method(write_record, "__func__", on_save, NULL);
    hook_method(storage_type, "_write_file", on_save, NULL);
    hook_method(storage_type, "_byteswap", on_byteswap, NULL);
    hook_method(storage_type, "resize_", on_storage_move, "UntypedStorage.resize_");
    hook_method(storage_type, "_share_fd_cpu_", on_storage_move, "share_memory_");
    hook_method(storage_type, "_share_filename_cpu_", on_storage_move, "share_memory_");
}
