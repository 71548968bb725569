/*
 * Hooks libtorch, or says why it cannot. Under Python that happens during `import torch` (python/attach.c). Any other
 * program is left alone until it first uses a tensor.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/hosts/host.h"
#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/refinements.h"
#include "tracer/hosts/pytorch/streams.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/record/definitions.h"

static char version[64] = "unknown";

struct stridescope_host torch_host = {"pytorch", version, "at:: c10:: torch::", "clone()"};

bool is_torch_module(const struct dl_phdr_info *module)
{
    return strncmp(module_file_name(module), "libtorch_", strlen("libtorch_")) == 0;
}

static const char *likely_cause(void)
{
    char *rest;
    long major = strtol(version, &rest, 10), number = major * 100 + (*rest == '.' ? strtol(rest + 1, NULL, 10) : 0);
    if (major && number < 203)
        return "it is older than 2.3, the oldest supported version";
    if (number > 214)
        return "it is newer than 2.14, the newest supported version, and its internals have changed";
    return "this build's internals differ from those of the wheels on PyPI and the packages on conda-forge";
}

/* Returns NULL, or why PyTorch is left untouched. */
static const char *install_hooks(void)
{
    static char problem[256];
    const char *failed_check = torch_self_test();
    if (failed_check) {
        snprintf(problem, sizeof problem, "%s (the start-up check that failed: %s)", likely_cause(), failed_check);
        return problem;
    }
    tensors_find_types();
    refinements_attach();
    if (!hook_lifetimes())
        return "its virtual tables cannot be made writable";
    if (!hook_autograd())
        return "its autograd lacks functions that every supported version has";
    streams_attach();
    hook_dispatcher();
    hook_cpp_interface();
    hook_direct_calls();
    return NULL;
}

static void read_library_version(void)
{
    uint64_t (*abi_version)(void) = torch_symbol("aoti_torch_abi_version");
    uint64_t packed = abi_version ? abi_version() : 0;
    if (packed)
        snprintf(version, sizeof version, "%u.%u.%u", (uint8_t)(packed >> 56), (uint8_t)(packed >> 48),
                 (uint8_t)(packed >> 40));
}

static __thread bool is_attaching;
static bool is_hooked, is_refused;

static void attach_once(void)
{
    is_attaching = true;
    if (strcmp(version, "unknown") == 0)
        read_library_version();
    const char *problem = install_hooks();
    define_host(&torch_host, problem);
    is_hooked = !problem;
    is_attaching = false;
}

bool torch_attach(const char *known_version)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (known_version)
        snprintf(version, sizeof version, "%.*s", (int)strcspn(known_version, "+"), known_version);
    /* The start-up test runs operators itself. */
    if (!is_attaching && !is_refused)
        pthread_once(&once, attach_once);
    return is_hooked;
}

void torch_refuse(const char *reason)
{
    is_refused = true;
    define_host(&torch_host, reason);
}

/* ---- Without Python ---- */

static char *(*first_step_callbacks)(char *result, uint8_t scope);
static char **(*first_make_tensor)(char **result, void *maker);

static char *on_first_operator(char *result, uint8_t scope)
{
    torch_attach(NULL);
    return first_step_callbacks(result, scope);
}

static char **on_first_make_tensor(char **result, void *maker)
{
    bool is_followed = torch_attach(NULL);
    first_make_tensor(result, maker);
    if (is_followed)
        report_from_blob(*result);
    return result;
}

/* The hooks that attaching installs take these slots over. */
static void arm_slot(const struct dl_phdr_info *module, const struct import *import, const void *unused)
{
    (void)unused;
    if (is_torch_module(module) && strcmp(import->symbol, STEP_CALLBACKS_SYMBOL) == 0)
        module_store(module, import->slot, on_first_operator);
    else if (!is_torch_module(module) && strcmp(import->symbol, MAKE_TENSOR_SYMBOL) == 0)
        module_store(module, import->slot, on_first_make_tensor);
}

static bool is_make_tensor(const char *symbol)
{
    return strcmp(symbol, MAKE_TENSOR_SYMBOL) == 0;
}

static int arm_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    if (module_export(module, STEP_CALLBACKS_SYMBOL) || module_may_import(module, is_make_tensor))
        for_each_import(module, arm_slot, unused);
    return 0;
}

static void on_module(const struct dl_phdr_info *module)
{
    if (first_step_callbacks && !is_hooked)
        arm_module((struct dl_phdr_info *)module, 0, NULL);
    if (strcmp(module_file_name(module), "libtorch_cpu.so") != 0)
        return;
    first_step_callbacks = module_export(module, STEP_CALLBACKS_SYMBOL);
    first_make_tensor = module_export(module, MAKE_TENSOR_SYMBOL);
    if (first_step_callbacks && first_make_tensor)
        for_each_module(arm_module, NULL);
    else
        torch_refuse("its library lacks functions that every supported version has");
}

const struct host host_pytorch = {.on_module = on_module};
