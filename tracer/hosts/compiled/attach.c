/* Waits for extension modules, from the first that Python imports. */
#include "tracer/hosts/compiled/addresses.h"
#include "tracer/hosts/compiled/extensions.h"
#include "tracer/hosts/compiled/foreign.h"
#include "tracer/hosts/compiled/memoryviews.h"
#include "tracer/hosts/compiled/names.h"
#include "tracer/hosts/compiled/nesting.h"
#include "tracer/hosts/host.h"
#include "tracer/python/callbacks.h"

/* The standard library writes into an array only through these. Each is hooked once its module is there. */
static void hook_buffer_writers(void)
{
    static struct {
        const char *owner, *name;
        bool is_hooked;
    } writers[] = {
        {"_io.FileIO", "readinto"},      {"_io.BufferedReader", "readinto"}, {"_io.BufferedRandom", "readinto"},
        {"_io.BytesIO", "readinto"},     {"_socket.socket", "recv_into"},    {"_struct", "pack_into"},
        {"_struct.Struct", "pack_into"},
    };
    for (size_t i = 0; i < sizeof writers / sizeof *writers; i++) {
        PYTHON_OWNED PyObject *owner = writers[i].is_hooked ? NULL : python_find(writers[i].owner);
        if (owner)
            writers[i].is_hooked = hook_as_extension(owner, writers[i].name);
    }
}

static PyObject *on_module_executed(const struct method_call *call)
{
    PyObject *result = method_forward(call), *module = method_argument(call, 0, NULL);
    char name[32] = "";
    if (!result || !module || !python_is_instance(module, py.PyModule_Type))
        return result;
    copy_text_attribute(module, "__name__", name, sizeof name);
    bool is_built_in = call->hook->context;
    if (strcmp(name, "_ctypes") == 0)
        hook_ctypes(module);
    else if (strcmp(name, "_cffi_backend") == 0)
        hook_cffi(module);
    else if (strcmp(name, "_socket") == 0 || strcmp(name, "_struct") == 0)
        hook_buffer_writers();
    else if (!is_built_in)
        hook_extension_module(module);
    return result;
}

static PyObject *on_address_taken(const struct method_call *call)
{
    addresses_remember(call->self);
    return method_forward(call);
}

static void on_numpy_imported(void)
{
    hook_memoryviews();
    hook_optional_method(python_global("numpy", "ndarray"), "ctypes", on_address_taken, NULL);
    hook_optional_method(python_global("numpy", "ndarray"), "__array_interface__", on_address_taken, NULL);
}

static void on_extension(const char *name)
{
    static const struct method_row rows[] = {
        {"_imp.exec_dynamic", on_module_executed}, {"_imp.exec_builtin", on_module_executed, "built in"}, {0}};
    static bool is_waiting, has_numpy;
    if (!python_is_supported())
        return;
    if (!is_waiting) {
        is_waiting = true;
        hook_methods(rows);
        hook_buffer_writers();
        PYTHON_OWNED PyObject *ctypes = python_find("_ctypes");
        if (ctypes)
            hook_ctypes(ctypes);
    }
    if (!has_numpy && strcmp(name, "_multiarray_umath") == 0) {
        has_numpy = true;
        python_when_defined("numpy", "ndarray", on_numpy_imported);
    }
}

const struct host host_compiled = {.on_extension = on_extension, .after_fork = nesting_after_fork};
