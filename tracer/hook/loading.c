#include "tracer/hook/loading.h"

#include <errno.h>
#include <string.h>

#include "tracer/process/settings.h"

enum { MAX_LISTENERS = 8 };

static module_listener *listeners[MAX_LISTENERS];
static size_t listener_count;
static bool has_started; /* the first modules have been announced */

void modules_listen(module_listener *listener)
{
    if (listener_count < MAX_LISTENERS)
        listeners[listener_count++] = listener;
}

static int announce(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (size_t i = 0; i < listener_count && !module_contains(module, (void *)announce); i++)
        listeners[i](module);
    return 0;
}

/* The program itself starts after the tracer, which has announced it by then. */
static int announce_if_new(struct dl_phdr_info *module, size_t size, void *address)
{
    return module_contains(module, address) && (!*module->dlpi_name || !announce(module, size, NULL));
}

__attribute__((visibility("default"))) void on_module_start(void) __asm__("__gmon_start__");

void on_module_start(void)
{
    if (!has_started)
        return;
    int saved_errno = errno;
    for_each_module(announce_if_new, __builtin_return_address(0));
    errno = saved_errno;
}

__attribute__((constructor(102))) static void announce_first_modules(void)
{
    int saved_errno = errno;
    has_started = settings()->enabled;
    if (has_started)
        for_each_module(announce, NULL);
    errno = saved_errno;
}

/* The head of a DT_GNU_HASH table. Symbols that the module only imports come before `first_symbol`. */
struct gnu_hash {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    uint64_t filter[];
};

static const ElfW(Sym) * find_by_gnu_hash(const struct dynamic_tables *tables, const char *name)
{
    const struct gnu_hash *table = tables->gnu_hash;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    if (!table->bucket_count || !(table->filter[hash / 64 % table->filter_words] >> hash % 64 & 1))
        return NULL;
    const uint32_t *buckets = (const void *)(table->filter + table->filter_words);
    const uint32_t *chain = buckets + table->bucket_count - table->first_symbol;
    for (uint32_t index = buckets[hash % table->bucket_count]; index; index = chain[index] & 1 ? 0 : index + 1)
        if ((chain[index] | 1) == (hash | 1) && strcmp(tables->strings + tables->symbols[index].st_name, name) == 0)
            return &tables->symbols[index];
    return NULL;
}

/* Few modules have only the old DT_HASH, whose second word counts the symbols. */
static const ElfW(Sym) * find_by_walking(const struct dynamic_tables *tables, const char *name)
{
    for (uint32_t index = 1; tables->old_hash && index < tables->old_hash[1]; index++)
        if (strcmp(tables->strings + tables->symbols[index].st_name, name) == 0)
            return &tables->symbols[index];
    return NULL;
}

void *module_export(const struct dl_phdr_info *module, const char *name)
{
    struct dynamic_tables tables = module_tables(module);
    const ElfW(Sym) *symbol = tables.gnu_hash ? find_by_gnu_hash(&tables, name) : find_by_walking(&tables, name);
    bool is_plain = symbol && symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC;
    return is_plain ? (void *)(module->dlpi_addr + symbol->st_value) : NULL;
}

bool module_may_import(const struct dl_phdr_info *module, bool (*is_wanted)(const char *symbol))
{
    struct dynamic_tables tables = module_tables(module);
    /* A program lists a function whose address it takes among those it exports. */
    if (!tables.gnu_hash || !*module->dlpi_name)
        return true;
    uint32_t count = ((const struct gnu_hash *)tables.gnu_hash)->first_symbol;
    for (uint32_t index = 1; index < count; index++)
        if (is_wanted(tables.strings + tables.symbols[index].st_name))
            return true;
    /* The table of a module that exports nothing says nothing. */
    return count <= 1;
}

const char *module_file_name(const struct dl_phdr_info *module)
{
    return basename(module->dlpi_name);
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
