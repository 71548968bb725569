/* Hooks Triton while it is imported. Its launches are made in Python. */
#include <string.h>

#include "tracer/hosts/compiled/names.h"
#include "tracer/hosts/host.h"
#include "tracer/hosts/triton/hooks.h"
#include "tracer/python/callbacks.h"
#include "tracer/python/stack.h"

static char version[32] = "unknown";

const struct stridescope_host triton_host = {"triton", version, .copy_function = "clone()"};

static bool is_launcher(const char *file)
{
    return strstr(file, "/triton/runtime/") || strstr(file, "/triton/compiler/");
}

uint64_t launch_stack(void)
{
    return python_stack_from(python_frame_outside(python_running_frame(), is_launcher));
}

static void on_compiler_imported(void)
{
    PYTHON_OWNED PyObject *package = python_find("triton");
    copy_text_attribute(package, "__version__", version, sizeof version);
    hook_launches(python_global("triton.compiler.compiler", "CompiledKernel"));
}

static void on_interpreter_imported(void)
{
    hook_interpreter(python_global("triton.runtime.interpreter", "GridExecutor"));
}

static void on_extension(const char *name)
{
    static bool is_waiting;
    if (is_waiting || strcmp(name, "libtriton") != 0 || !python_is_supported())
        return;
    is_waiting = true;
    python_when_defined("triton.compiler.compiler", "CompiledKernel", on_compiler_imported);
    python_when_defined("triton.runtime.interpreter", "GridExecutor", on_interpreter_imported);
}

const struct host host_triton = {.on_extension = on_extension};
