#include "tracer/hook/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>

#include "core/support/address_map.h"
#include "tracer/hook/imports.h"
#include "tracer/process/lifecycle.h"
#include "tracer/record/definitions.h"

_Atomic uint64_t unload_count;

/*
 * The C library does not reset the lock on its list of modules in a forked child, so a thread that held it in the
 * parent holds it there for ever. The list needs no lock until something is unloaded, which takes that very lock.
 */
static atomic_bool lock_may_be_stuck;
static pthread_mutex_t own_lock; /* in its place, so that visitors still take turns */

__attribute__((visibility("default"))) int dlclose(void *handle)
{
    static int (*_Atomic real)(void *);
    if (!real)
        real = dlsym(RTLD_NEXT, "dlclose");
    lock_may_be_stuck = false;
    int error = real(handle);
    unload_count++;
    forget_definitions();
    return error;
}

static bool describe(const struct link_map *map, struct dl_phdr_info *module)
{
    *module = (struct dl_phdr_info){map->l_addr, map->l_name, (const void *)getauxval(AT_PHDR), getauxval(AT_PHNUM)};
    if (!map->l_prev)
        return true;
    struct dl_find_object object;
    if (_dl_find_object(map->l_ld, &object) || memcmp(object.dlfo_map_start, ELFMAG, SELFMAG) != 0)
        return false;
    const ElfW(Ehdr) *header = object.dlfo_map_start;
    module->dlpi_phdr = (const void *)((const char *)header + header->e_phoff);
    module->dlpi_phnum = header->e_phnum;
    return true;
}

struct walk {
    module_visitor *visit;
    void *context;
};

/* A module is listed while another thread still relocates it, but can be found only afterwards. */
static int visit_if_loaded(struct dl_phdr_info *module, size_t size, void *argument)
{
    const struct walk *walk = argument;
    const ElfW(Phdr) *first = module->dlpi_phdr;
    while (first->p_type != PT_LOAD)
        first++;
    struct dl_find_object object;
    bool is_loaded = _dl_find_object((void *)(module->dlpi_addr + first->p_vaddr), &object) == 0;
    return is_loaded ? walk->visit(module, size, walk->context) : 0;
}

int for_each_module(module_visitor *visit, void *context)
{
    if (!lock_may_be_stuck)
        return dl_iterate_phdr(visit_if_loaded, &(struct walk){visit, context});
    int outcome = 0;
    pthread_mutex_lock(&own_lock);
    for (const struct link_map *map = _r_debug.r_map; map && !outcome; map = map->l_next) {
        struct dl_phdr_info module;
        if (describe(map, &module))
            outcome = visit(&module, offsetof(struct dl_phdr_info, dlpi_adds), context);
    }
    pthread_mutex_unlock(&own_lock);
    return outcome;
}

struct search {
    const void *address;
    struct dl_phdr_info *found;
};

static int match_address(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    const struct search *search = argument;
    if (!module_contains(module, search->address))
        return 0;
    *search->found = *module;
    return 1;
}

bool find_module_at(const void *address, struct dl_phdr_info *ret)
{
    return for_each_module(match_address, &(struct search){address, ret});
}

static bool has_started;

/* Only visitors use it, and they take turns. */
static struct address_map announced;

struct announced_module {
    struct address_entry entry; /* of its program headers */
    bool has_started;           /* so if it starts again, it is another module in the same place */
};

/* `starting` is an address in the module whose start-up code is running, or NULL. */
static int announce_if_new(struct dl_phdr_info *module, size_t size, void *starting)
{
    (void)size;
    struct announced_module *known = address_map_find(&announced, module->dlpi_phdr);
    bool is_starting = module_contains(module, starting), is_new = !known || (is_starting && known->has_started);
    if (!known)
        known = address_map_add(&announced, module->dlpi_phdr, sizeof *known);
    if (known && (is_new || is_starting))
        known->has_started = is_starting;
    if (is_new && !module_contains(module, (void *)announce_if_new))
        lifecycle_module_loaded(module);
    return 0;
}

static __attribute__((noinline)) void announce_new_modules(void *starting)
{
    int saved_errno = errno;
    for_each_module(announce_if_new, starting);
    errno = saved_errno;
}

__attribute__((visibility("default"))) void on_module_start(void) __asm__("__gmon_start__");

/* The first modules start before a sanitizer does. */
UNSANITIZED void on_module_start(void)
{
    if (has_started)
        announce_new_modules(__builtin_return_address(0));
}

void modules_catch_up(void)
{
    if (has_started)
        announce_new_modules(NULL);
}

/* It must end in a jump, since dlsym() looks at who called it. */
static UNSANITIZED void *catch_up_at_dlsym(void *handle, const char *name)
{
    modules_catch_up();
    return dlsym(handle, name);
}

/* The interpreter has a hook of its own there, which does the same. */
static bool is_no_interpreter(const struct dl_phdr_info *module)
{
    return !module_export(module, "Py_GetVersion");
}

static int program_takes_starts(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    return module_export(program, "__gmon_start__") ? 1 : -1;
}

void modules_start(void)
{
    static const struct import_hook hooks[] = {{"dlsym", catch_up_at_dlsym}, {0}};
    static struct import_table lookups = {hooks, .accepts = is_no_interpreter};
    has_started = true;
    modules_catch_up();
    /* A program built with -pg has a __gmon_start__ of its own. Then a module is noticed when it is first looked into.
     */
    if (for_each_module(program_takes_starts, NULL) > 0)
        hook_imports(&lookups);
}

void modules_after_fork(void)
{
    own_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    lock_may_be_stuck = true;
}
