/*
 * Finds the calls of CUDA in every module, from the moment that the runtime or the driver is loaded.
 *
 * A module reaches CUDA through its imports or through dlsym(), and both are intercepted. A runtime that is linked
 * statically cannot be seen into, but it gives itself away: it asks the driver for cuGetProcAddress.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "core/support/text.h"
#include "tracer/hook/intercept.h"
#include "tracer/hosts/cuda/functions.h"
#include "tracer/hosts/host.h"
#include "tracer/python/api.h"

enum { LOOKUP_DEFAULT = 0, LOOKUP_PER_THREAD = 2 }; /* the flags of cudaGetDriverEntryPoint() */

static struct hooked_function {
    const struct cuda_function *function;
    bool is_per_thread;
} hooked[INTERCEPT_COUNT];

/* The arguments of an unknown runtime's functions are not read. */
static atomic_bool has_unknown_runtime;

static bool on_call(const struct intercept *intercept, struct arguments *arguments);

static void remember(const struct intercept *intercept, const struct cuda_call *call)
{
    hooked[intercept_number(intercept)] = (struct hooked_function){call->function, call->is_per_thread};
}

/* What to hand to the program in place of a function that it has looked up. */
static void *wrap(void *function, const char *symbol, bool is_per_thread)
{
    struct cuda_call call;
    if (!function || !cuda_find_function(symbol, &call))
        return function;
    call.is_per_thread |= is_per_thread;
    const struct intercept *intercept = intercept_function(function, symbol, on_call);
    if (!intercept) {
        cuda_hide_waits("too many functions are intercepted");
        return function;
    }
    remember(intercept, &call);
    return intercept_stub(intercept);
}

static void wrap_entry_point(const struct cuda_call *call)
{
    uint64_t flags = cuda_argument(call, call->function->option);
    void **function = (void **)call->arguments[1];
    *function = wrap(*function, (const char *)call->arguments[0],
                     flags == LOOKUP_PER_THREAD || (flags == LOOKUP_DEFAULT && call->is_per_thread));
}

static bool on_call(const struct intercept *intercept, struct arguments *arguments)
{
    const struct hooked_function *known = &hooked[intercept_number(intercept)];
    enum cuda_effect effect = known->function->effect;
    if (has_unknown_runtime || (!cuda_is_followed() && effect != CUDA_HIDES_WAITS && effect != CUDA_LOOKS_UP))
        return false;
    struct cuda_call call = {known->function, known->is_per_thread};
    for (size_t i = 0; i < CUDA_MOST_ARGUMENTS; i++)
        call.arguments[i] = integer_argument(arguments, i);

    int saved_errno = errno;
    cuda_before_call(&call);
    errno = saved_errno;
    if (effect == CUDA_HIDES_WAITS)
        return false;
    intercept_forward(intercept, arguments);
    saved_errno = errno;
    bool has_succeeded = (int)arguments->result == 0;
    if (effect != CUDA_LOOKS_UP)
        cuda_after_call(&call, has_succeeded);
    else if (has_succeeded)
        wrap_entry_point(&call);
    errno = saved_errno;
    return true;
}

static void hide_waits_of(const void *address)
{
    struct dl_phdr_info module;
    char reason[200];
    const char *name = find_module_at(address, &module) ? module_file_name(&module) : "a library";
    snprintf(reason, sizeof reason, "%s has a way of its own to CUDA, such as a static runtime",
             *name ? name : "the program");
    cuda_hide_waits(reason);
}

static bool on_dlsym(const struct intercept *intercept, struct arguments *arguments)
{
    const void *handle = (const void *)integer_argument(arguments, 0);
    const char *symbol = (const char *)integer_argument(arguments, 1);
    struct cuda_call call;
    if (!cuda_find_function(symbol, &call))
        return false;
    /* For these two handles the answer depends on who asks, so the call must stay the module's own. */
    if (handle == RTLD_DEFAULT || handle == RTLD_NEXT || strcmp(call.function->name, "cuGetProcAddress") == 0) {
        hide_waits_of(arguments->return_address);
        return false;
    }
    intercept_forward(intercept, arguments);
    arguments->result = (uintptr_t)wrap((void *)arguments->result, symbol, false);
    return true;
}

/* CUDA itself. Its libraries do their work on the stream that they are given, so their own waits do not matter. */
static bool is_part_of_cuda(const char *name)
{
    static const char *const prefixes[] = {
        "libcuda.",  "libcudart",  "libcudadebugger", "libnvidia-",  "libcublas",    "libcudnn",    "libcufft",
        "libcufile", "libcupti",   "libcurand",       "libcusolver", "libcusparse",  "libcutensor", "libnccl",
        "libnvjpeg", "libnvshmem", "nvshmem_",        "libnvrtc",    "libnvJitLink",
    };
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return false;
}

/* Its operators say where they run, and it looks up only what the libraries above do. */
static bool is_pytorch(const char *name)
{
    static const char *const prefixes[] = {"libc10", "libtorch_cpu", "libtorch_cuda", "libtorch_python"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return false;
}

static bool is_wanted(const char *symbol)
{
    struct cuda_call call;
    return cuda_find_function(symbol, &call) || strcmp(symbol, "dlsym") == 0;
}

static void hook_import(const struct dl_phdr_info *module, const struct import *import, const void *context)
{
    bool is_foreign = *(const bool *)context;
    struct cuda_call call;
    const struct intercept *intercept = NULL;
    if (cuda_find_function(import->symbol, &call)) {
        enum cuda_effect effect = call.function->effect;
        if (is_foreign || (effect != CUDA_LAUNCHES && effect != CUDA_LAUNCHES_WITH_CONFIG))
            intercept = intercept_prepare(module, import, on_call);
        if (intercept)
            remember(intercept, &call);
    } else if (is_foreign && strcmp(import->symbol, "dlsym") == 0) {
        intercept = intercept_prepare(module, import, on_dlsym);
    }
    if (intercept)
        intercept_install(module, import, intercept);
}

static int hook_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size, (void)context;
    const char *name = module_file_name(module);
    /* The interpreter's turn comes once the tracer's own hook on its dlsym() is in place. */
    bool must_wait = !python_is_loaded() && module_export(module, "Py_GetVersion");
    if (!must_wait && !is_part_of_cuda(name) && !module_contains(module, (void *)hook_module) &&
        module_may_import(module, is_wanted))
        for_each_import(module, hook_import, &(bool){!is_pytorch(name)});
    return 0;
}

static void check_version(const struct dl_phdr_info *runtime)
{
    const char *name = module_tables(runtime).soname ?: module_file_name(runtime), *version = strstr(name, ".so.");
    if (version && (starts_with(version, ".so.12") || starts_with(version, ".so.13")))
        return;
    char reason[200];
    snprintf(reason, sizeof reason, "%s is not version 12 or 13 of the CUDA runtime", name);
    cuda_hide_waits(reason);
    has_unknown_runtime = true;
}

static void on_module(const struct dl_phdr_info *module)
{
    static bool has_cuda, has_pytorch;
    static int (*get_device)(int *device);
    const char *name = module_file_name(module);
    bool is_runtime = starts_with(name, "libcudart");
    if (is_runtime) {
        check_version(module);
        get_device = get_device ?: module_export(module, "cudaGetDevice");
    }
    /* A C++ program can make streams before its first operator, which is when PyTorch's host starts. */
    has_pytorch |= strcmp(name, "libc10_cuda.so") == 0;
    if (has_pytorch && get_device && !cuda_is_followed())
        cuda_follow(get_device);
    if (has_cuda) {
        hook_module((struct dl_phdr_info *)module, 0, NULL);
    } else if (is_runtime || starts_with(name, "libcuda.")) {
        has_cuda = true;
        for_each_module(hook_module, NULL);
    }
}

const struct host host_cuda = {.on_module = on_module};
