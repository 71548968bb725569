#include "tracer/patch.h"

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

/* 1 if the slot is writable, 2 if the loader has protected it. It leaves a last, partial page writable. */
static int find_protection(struct dl_phdr_info *module, size_t size, void *slot)
{
    (void)size;
    if (!module_contains(module, slot))
        return 0;
    const ElfW(Phdr) *relro = segment_of(module, PT_GNU_RELRO, slot);
    return relro && (uintptr_t)slot < page_of(module->dlpi_addr + relro->p_vaddr + relro->p_memsz) ? 2 : 1;
}

bool patch_pointer(void **slot, void *replacement, void **original)
{
    bool protected = for_each_module(find_protection, (void *)slot) == 2;
    void *page = (void *)page_of((uintptr_t)slot);
    if (protected && mprotect(page, 1, PROT_READ | PROT_WRITE))
        return false;
    if (original)
        *original = *slot;
    __atomic_store_n(slot, replacement, __ATOMIC_RELEASE);
    if (protected)
        mprotect(page, 1, PROT_READ);
    return true;
}

static void visit_relocations(const struct dl_phdr_info *module, const ElfW(Xword) * table, const ElfW(Rela) * from,
                              const ElfW(Rela) * to, void (*visit)(const char *, void **, void *), void *context)
{
    const ElfW(Sym) *symbols = (const void *)table[DT_SYMTAB];
    for (const ElfW(Rela) *relocation = from; relocation < to; relocation++) {
        unsigned type = ELF64_R_TYPE(relocation->r_info);
        if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || (type == R_X86_64_64 && !relocation->r_addend))
            visit((const char *)table[DT_STRTAB] + symbols[ELF64_R_SYM(relocation->r_info)].st_name,
                  (void **)(module->dlpi_addr + relocation->r_offset), context);
    }
}

void for_each_import(const struct dl_phdr_info *module, void (*visit)(const char *symbol, void **slot, void *context),
                     void *context)
{
    const ElfW(Phdr) *dynamic = segment_of(module, PT_DYNAMIC, NULL);
    /* The loader turns offsets into addresses only where it can write, which leaves out the kernel's vDSO. */
    if (!dynamic || !(dynamic->p_flags & PF_W))
        return;
    ElfW(Xword) table[DT_NUM] = {0}, nameless = 0;
    for (const ElfW(Dyn) *entry = (const void *)(module->dlpi_addr + dynamic->p_vaddr); entry->d_tag; entry++) {
        if (entry->d_tag == DT_RELACOUNT)
            nameless = entry->d_un.d_val;
        else if (entry->d_tag < DT_NUM)
            table[entry->d_tag] = entry->d_un.d_val;
    }
    if (table[DT_RELA])
        visit_relocations(module, table, (const ElfW(Rela) *)table[DT_RELA] + nameless,
                          (const void *)(table[DT_RELA] + table[DT_RELASZ]), visit, context);
    if (table[DT_JMPREL])
        visit_relocations(module, table, (const void *)table[DT_JMPREL],
                          (const void *)(table[DT_JMPREL] + table[DT_PLTRELSZ]), visit, context);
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

static void redirect_slot(const char *symbol, void **slot, void *context)
{
    const struct redirection *redirection = context;
    if (!redirection->is_wanted[sketch_of(symbol)])
        return;
    for (const struct redirect *redirect = redirection->redirects; redirect->symbol; redirect++)
        if (strcmp(symbol, redirect->symbol) == 0 && *slot != redirect->replacement)
            patch_pointer(slot, redirect->replacement, NULL);
}

static int redirect_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    const struct redirection *redirection = context;
    if (!module_contains(module, (void *)redirect_module) && (!redirection->accept || redirection->accept(module)))
        for_each_import(module, redirect_slot, context);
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
