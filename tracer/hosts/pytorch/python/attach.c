/* Hooks PyTorch while `import torch` runs. */
#include <dlfcn.h>

#include "tracer/hosts/pytorch/autograd.h"
#include "tracer/hosts/pytorch/compiled_regions.h"
#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/recomputation.h"
#include "tracer/hosts/pytorch/streams.h"
#include "tracer/process/settings.h"
#include "tracer/python/callbacks.h"
#include "tracer/python/locks.h"
#include "tracer/python/methods.h"
#include "tracer/stack/stack.h"

#define INIT_LOGGING_SYMBOL "_ZN3c1011initLoggingEv"

/* It takes an operator and its two ordinary entries, and returns faster ones. */
static PyObject *keep_ordinary_entries(const struct method_call *call)
{
    PyObject *dispatch = method_argument(call, 1, NULL), *redispatch = method_argument(call, 2, NULL);
    return dispatch && redispatch ? py.Py_BuildValue("OO", dispatch, redispatch) : method_forward(call);
}

/* Since 2.14, a custom operator written in Python goes around the dispatcher unless it is being profiled. */
static void hook_python_dispatch(void)
{
    hook_optional_method(python_global("torch", "_C"), "_dispatch_make_pyobj_dispatch_fns", keep_ordinary_entries,
                         NULL);
}

static PyObject *on_push_saved_tensor_hooks(const struct method_call *call)
{
    PyObject *result = method_forward(call);
    if (result)
        recomputation_enter_region(REGION_HOOKS);
    return result;
}

static PyObject *on_pop_saved_tensor_hooks(const struct method_call *call)
{
    recomputation_leave_region(REGION_HOOKS);
    return method_forward(call);
}

static PyObject *on_apply_function(const struct method_call *call)
{
    if (!autograd_is_recording())
        return method_forward(call);
    recomputation_enter_region(REGION_FUNCTION);
    PyObject *result = method_forward(call);
    recomputation_leave_region(REGION_FUNCTION);
    return result;
}

/* On a GPU, backward runs on autograd's own threads. A checkpoint calls it again from one of those. */
static PyObject *on_run_backward(const struct method_call *call)
{
    uint64_t none = 0;
    bool lends = atomic_compare_exchange_strong(&lent_stack, &none, current_stack());
    PyObject *result = method_forward(call);
    if (lends)
        lent_stack = 0;
    return result;
}

static void hook_regions(void)
{
    static const struct method_row rows[] = {
        {"torch._C._autograd._push_saved_tensors_default_hooks", on_push_saved_tensor_hooks},
        {"torch._C._autograd._pop_saved_tensors_default_hooks", on_pop_saved_tensor_hooks},
        {"torch._C._FunctionBase.apply", on_apply_function},
        {"torch._C._ImperativeEngine.run_backward", on_run_backward, NULL, HOOK_OPTIONAL},
        {0},
    };
    hook_methods(rows);
}

static void hook_python_layer(void)
{
    hook_objects();
    hook_borrowing();
    hook_escapes();
    hook_inductor();
    hook_python_dispatch();
    hook_graph_pools();
    python_when_defined("torch._C", "_autograd", hook_regions);
    python_locks_follow_class(python_global("torch._C", "Future"), "set_result", "wait");
}

static const char *read_version(void)
{
    PyObject *object = python_global("torch.version", "__version__");
    const char *text = object ? py.PyUnicode_AsUTF8AndSize(object, NULL) : NULL;
    if (!text)
        py.PyErr_Clear();
    return text;
}

static void attach_to_python(void)
{
    if (!python_is_supported()) {
        torch_refuse(python_problem());
    } else if (torch_attach(read_version())) {
        hook_conversions();
        hook_extension_calls();
        python_locks_follow();
        python_follow_exit();
        python_when_defined("torch", "frombuffer", hook_python_layer);
    }
}

/* torch._C calls c10::initLogging() once its libraries are loaded and before any tensor exists. */
__attribute__((visibility("default"))) void init_logging(void) __asm__(INIT_LOGGING_SYMBOL);

void init_logging(void)
{
    void *c10 = dlopen("libc10.so", RTLD_NOLOAD | RTLD_LAZY);
    void (*real)(void) = dlsym(c10 ? c10 : RTLD_NEXT, INIT_LOGGING_SYMBOL);
    if (real)
        real();

    /* A C++ program may call it too. */
    static atomic_bool tried;
    bool is_import =
        python_is_supported() ? py.PyGILState_GetThisThreadState() && py.PyGILState_Check() : python_is_loaded();
    if (settings()->enabled && is_import && !atomic_exchange(&tried, true))
        attach_to_python();
}
