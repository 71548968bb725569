/* Hooks PyTorch while `import torch` runs, or says why it cannot. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "tracer/hosts/host.h"
#include "tracer/hosts/pytorch/abi.h"
#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/process/settings.h"
#include "tracer/python/callbacks.h"
#include "tracer/python/locks.h"
#include "tracer/record/definitions.h"

#define INIT_LOGGING_SYMBOL "_ZN3c1011initLoggingEv"

static char version[64] = "unknown";

struct stridescope_host torch_host = {"pytorch", version, .copy_function = "clone()"};

static void read_version(void)
{
    PyObject *object = python_global("torch.version", "__version__");
    const char *text = object ? py.PyUnicode_AsUTF8AndSize(object, NULL) : NULL;
    if (text)
        snprintf(version, sizeof version, "%.*s", (int)strcspn(text, "+"), text);
    else
        py.PyErr_Clear();
}

static void hook_python_layer(void)
{
    hook_objects();
    hook_loans();
    hook_escapes();
    hook_python_dispatch();
    python_locks_follow_class(python_global("torch._C", "Future"), "set_result", "wait");
}

/* Returns NULL, or why PyTorch is left untouched. */
static const char *attach(void)
{
    if (!python_is_supported() || !py.PyGILState_Check())
        return "it is not being imported by CPython, or CPython was built without the GIL";
    read_version();

    static char problem[256];
    const char *failed_check = torch_self_test();
    if (failed_check) {
        snprintf(problem, sizeof problem, "its internals differ from those of every supported version (check: %s)",
                 failed_check);
        return problem;
    }
    if (!hook_lifetimes())
        return "its virtual tables cannot be made writable";

    hook_dispatcher();
    hook_autograd();
    hook_conversions();
    hook_extension_calls();
    hook_direct_calls();

    python_locks_follow();
    python_follow_exit();
    python_when_defined("torch", "frombuffer", hook_python_layer);
    return NULL;
}

/* torch._C calls c10::initLogging() once its libraries are loaded and before any tensor exists. */
__attribute__((visibility("default"))) void init_logging(void) __asm__(INIT_LOGGING_SYMBOL);

void init_logging(void)
{
    void *c10 = dlopen("libc10.so", RTLD_NOLOAD | RTLD_LAZY);
    void (*real)(void) = dlsym(c10 ? c10 : RTLD_NEXT, INIT_LOGGING_SYMBOL);
    if (real)
        real();

    static atomic_bool tried;
    if (settings()->enabled && !atomic_exchange(&tried, true))
        define_host(&torch_host, attach());
}

const struct host host_pytorch = {0};
