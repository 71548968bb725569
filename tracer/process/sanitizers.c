#include "tracer/process/sanitizers.h"

#include <stddef.h>

#include "tracer/hook/modules.h"

__attribute__((visibility("default"))) const char *asan_default_options(void) __asm__("__asan_default_options");

const char *asan_default_options(void)
{
    return ASAN_ALLOW_PRELOAD;
}

/* The executable comes first, and any answer but 0 ends the walk. */
static int executable_has_runtime(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    return module_export(module, "__interceptor_pthread_create") ? 1 : -1;
}

bool sanitizer_hides_locks(void)
{
    return for_each_module(executable_has_runtime, NULL) > 0;
}
