#include "tracer/hook/patch.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

bool is_readable(const void *address)
{
    /* The kernel copies the signal set in before it finds that the request makes no sense. */
    int saved_errno = errno;
    bool readable = address && syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) && errno != EFAULT;
    errno = saved_errno;
    return readable;
}

static const ElfW(Phdr) * segment_of(const struct dl_phdr_info *module, ElfW(Word) type, const void *address)
{
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
        if (segment->p_type == type &&
            (!address || (uintptr_t)address - (module->dlpi_addr + segment->p_vaddr) < segment->p_memsz))
            return segment;
    return NULL;
}

bool module_contains(const struct dl_phdr_info *module, const void *address)
{
    return address && segment_of(module, PT_LOAD, address);
}

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)getpagesize();
}

/* The loader protects what it has relocated, but leaves a last, partial page writable. */
static int protection_of(const struct dl_phdr_info *module, const void *address)
{
    const ElfW(Phdr) *relro = segment_of(module, PT_GNU_RELRO, address);
    if (relro && (uintptr_t)address < page_of(module->dlpi_addr + relro->p_vaddr + relro->p_memsz))
        return PROT_READ;
    const ElfW(Phdr) *segment = segment_of(module, PT_LOAD, address);
    ElfW(Word) flags = segment ? segment->p_flags : PF_W;
    return PROT_READ | (flags & PF_W ? PROT_WRITE : 0) | (flags & PF_X ? PROT_EXEC : 0);
}

static bool store(void **slot, void *value, int protection)
{
    void *page = (void *)page_of((uintptr_t)slot);
    bool is_protected = !(protection & PROT_WRITE);
    if (is_protected && mprotect(page, 1, protection | PROT_WRITE))
        return false;
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (is_protected)
        mprotect(page, 1, protection);
    return true;
}

bool module_store(const struct dl_phdr_info *module, void **slot, void *value)
{
    return store(slot, value, protection_of(module, (void *)slot));
}

static int find_protection(struct dl_phdr_info *module, size_t size, void *slot)
{
    (void)size;
    return module_contains(module, slot) ? protection_of(module, slot) : 0;
}

bool patch_pointer(void **slot, void *replacement, void **original)
{
    int protection = for_each_module(find_protection, (void *)slot);
    if (original)
        *original = *slot;
    return store(slot, replacement, protection ? protection : PROT_WRITE);
}

struct dynamic_tables module_tables(const struct dl_phdr_info *module)
{
    const ElfW(Phdr) *dynamic = segment_of(module, PT_DYNAMIC, NULL);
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
    };
}

static bool is_plain_address(const ElfW(Rela) * relocation)
{
    unsigned type = ELF64_R_TYPE(relocation->r_info);
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || (type == R_X86_64_64 && !relocation->r_addend);
}

void for_each_import(const struct dl_phdr_info *module, import_visitor *visit, const void *context)
{
    struct dynamic_tables tables = module_tables(module);
    for (int list = 0; list < 2; list++)
        for (const ElfW(Rela) *at = tables.relocations[list].begin; at < tables.relocations[list].end; at++) {
            if (!is_plain_address(at))
                continue;
            const ElfW(Sym) *symbol = &tables.symbols[ELF64_R_SYM(at->r_info)];
            bool is_function =
                ELF64_ST_TYPE(symbol->st_info) == STT_FUNC || ELF64_R_TYPE(at->r_info) == R_X86_64_JUMP_SLOT;
            struct import import = {tables.strings + symbol->st_name, (void **)(module->dlpi_addr + at->r_offset), at,
                                    symbol->st_shndx != SHN_UNDEF, is_function};
            visit(module, &import, context);
        }
}

struct redirection {
    const struct redirect *redirects;
    bool (*accept)(const struct dl_phdr_info *module);
    bool is_wanted[UINT8_MAX + 1]; /* by sketch_of(): a BLAS has tens of thousands of imports */
};

static uint8_t sketch_of(const char *symbol)
{
    return symbol[0] ? (uint8_t)(symbol[0] * 31 + symbol[1]) : 0;
}

static void redirect_slot(const struct dl_phdr_info *module, const struct import *import, const void *context)
{
    const struct redirection *redirection = context;
    if (!redirection->is_wanted[sketch_of(import->symbol)])
        return;
    for (const struct redirect *redirect = redirection->redirects; redirect->symbol; redirect++)
        if (strcmp(import->symbol, redirect->symbol) == 0 && *import->slot != redirect->replacement)
            module_store(module, import->slot, redirect->replacement);
}

static int redirect_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    const struct redirection *redirection = context;
    if (!module_contains(module, (void *)redirect_module) && (!redirection->accept || redirection->accept(module)))
        for_each_import(module, redirect_slot, redirection);
    return 0;
}

void redirect_imports(const struct redirect *redirects, bool (*accept)(const struct dl_phdr_info *module))
{
    int saved_errno = errno;
    struct redirection redirection = {redirects, accept};
    for (; redirects->symbol; redirects++)
        redirection.is_wanted[sketch_of(redirects->symbol)] = true;
    for_each_module(redirect_module, &redirection);
    errno = saved_errno;
}

void *find_symbol(const char *name)
{
    void *found = dlsym(RTLD_DEFAULT, name);
    if (!found)
        dlerror();
    return found;
}
