#include "tracer/hook/modules.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>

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

static int mix_in(struct dl_phdr_info *module, size_t size, void *hash)
{
    (void)size;
    *(uint64_t *)hash = id_mix(*(uint64_t *)hash, module->dlpi_addr);
    return 0;
}

uint64_t modules_hash(void)
{
    uint64_t hash = id_mix(0, unload_count + 1);
    for_each_module(mix_in, &hash);
    return hash;
}

static void distrust_lock(void)
{
    own_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    lock_may_be_stuck = true;
}

__attribute__((constructor(101))) static void follow_forks(void)
{
    pthread_atfork(NULL, NULL, distrust_lock);
}
