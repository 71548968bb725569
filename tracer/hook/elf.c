/* Reads a loaded module's segments and symbols. */
#include <dlfcn.h>
#include <string.h>

#include "tracer/hook/modules.h"

const ElfW(Phdr) * module_segment(const struct dl_phdr_info *module, ElfW(Word) type, const void *address)
{
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
        if (segment->p_type == type &&
            (!address || (uintptr_t)address - (module->dlpi_addr + segment->p_vaddr) < segment->p_memsz))
            return segment;
    return NULL;
}

bool module_contains(const struct dl_phdr_info *module, const void *address)
{
    return address && module_segment(module, PT_LOAD, address);
}

struct dynamic_tables module_tables(const struct dl_phdr_info *module)
{
    const ElfW(Phdr) *dynamic = module_segment(module, PT_DYNAMIC, NULL);
    /* The loader turns offsets into addresses only where it can write, which leaves out the kernel's vDSO. */
    if (!dynamic || !(dynamic->p_flags & PF_W))
        return (struct dynamic_tables){0};
    ElfW(Xword) table[DT_NUM] = {0}, nameless = 0, gnu_hash = 0;
    for (const ElfW(Dyn) *entry = (const void *)(module->dlpi_addr + dynamic->p_vaddr); entry->d_tag; entry++) {
        if (entry->d_tag == DT_RELACOUNT)
            nameless = entry->d_un.d_val;
        else if (entry->d_tag == DT_GNU_HASH)
            gnu_hash = entry->d_un.d_val;
        else if (entry->d_tag < DT_NUM)
            table[entry->d_tag] = entry->d_un.d_val;
    }
    return (struct dynamic_tables){
        (const void *)table[DT_SYMTAB],
        (const void *)table[DT_STRTAB],
        (const void *)gnu_hash,
        (const void *)table[DT_HASH],
        {{(const void *)(table[DT_RELA] + nameless * sizeof(ElfW(Rela))),
          (const void *)(table[DT_RELA] + table[DT_RELASZ])},
         {(const void *)table[DT_JMPREL], (const void *)(table[DT_JMPREL] + table[DT_PLTRELSZ])}},
        table[DT_SONAME] ? (const char *)(table[DT_STRTAB] + table[DT_SONAME]) : NULL,
    };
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
    if (!tables.gnu_hash || !tables.symbols || !*module->dlpi_name)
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

void *find_symbol(const char *name)
{
    void *found = dlsym(RTLD_DEFAULT, name);
    if (!found)
        dlerror();
    return found;
}
