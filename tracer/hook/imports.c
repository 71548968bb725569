#include "tracer/hook/imports.h"

#include <errno.h>
#include <string.h>

#include "tracer/arch/arch.h"
#include "tracer/process/settings.h"

static struct import_table *_Atomic tables;

static bool is_plain_address(const ElfW(Rela) * relocation)
{
    unsigned type = ELF64_R_TYPE(relocation->r_info);
    return type == RELOCATION_CALL || type == RELOCATION_DATA || (type == RELOCATION_WORD && !relocation->r_addend);
}

void for_each_import(const struct dl_phdr_info *module, import_visitor *visit, const void *context)
{
    struct dynamic_tables dynamic = module_tables(module);
    for (int list = 0; list < 2; list++)
        for (const ElfW(Rela) *at = dynamic.relocations[list].begin; at < dynamic.relocations[list].end; at++) {
            if (!is_plain_address(at))
                continue;
            const ElfW(Sym) *symbol = &dynamic.symbols[ELF64_R_SYM(at->r_info)];
            bool is_function =
                ELF64_ST_TYPE(symbol->st_info) == STT_FUNC || ELF64_R_TYPE(at->r_info) == RELOCATION_CALL;
            struct import import = {dynamic.strings + symbol->st_name, (void **)(module->dlpi_addr + at->r_offset), at,
                                    symbol->st_shndx != SHN_UNDEF, is_function};
            visit(module, &import, context);
        }
}

static uint8_t sketch_of(const char *symbol)
{
    return symbol[0] ? (uint8_t)(symbol[0] * 31 + symbol[1]) : 0;
}

static void hook_slot(const struct dl_phdr_info *module, const struct import *import, const void *context)
{
    struct import_table *table = (struct import_table *)context;
    if (!table->is_wanted[sketch_of(import->symbol)] ||
        (table->spares_variables && ELF64_R_TYPE(import->relocation->r_info) == RELOCATION_WORD))
        return;
    for (int i = 0; table->hooks[i].symbol; i++) {
        const struct import_hook *hook = &table->hooks[i];
        if (!(table->active >> i & 1) || strcmp(import->symbol, hook->symbol) != 0 ||
            *import->slot == hook->replacement)
            continue;
        table->called |= UINT64_C(1) << i;
        if (module_store(module, import->slot, hook->replacement))
            debug("hooked %s in %s", hook->symbol, *module->dlpi_name ? module_file_name(module) : "the program");
        else
            hook_outcome(hook->symbol, HOOK_REQUIRED, false);
    }
}

static int hook_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    const struct import_table *table = context;
    if (!module_contains(module, (void *)hook_module) && (!table->accepts || table->accepts(module)))
        for_each_import(module, hook_slot, table);
    return 0;
}

void imports_hook_module(const struct dl_phdr_info *module)
{
    for (struct import_table *table = tables; table; table = table->next)
        hook_module((struct dl_phdr_info *)module, 0, table);
}

static void find_functions(struct import_table *table)
{
    for (int i = 0; table->hooks[i].symbol; i++) {
        const struct import_hook *hook = &table->hooks[i];
        void *real = table->find ? table->find(hook->symbol) : NULL;
        if (real)
            *(void **)hook->real = real;
        else if (table->find)
            continue;
        table->active |= UINT64_C(1) << i;
        table->is_wanted[sketch_of(hook->symbol)] = true;
        while (table->hooks[i].need == HOOK_OR_NEXT)
            i++;
    }
}

static bool report_missing(const struct import_table *table)
{
    bool is_complete = true, is_called = false;
    for (int i = 0; table->hooks[i].symbol; i++) {
        const struct import_hook *hook = &table->hooks[i];
        is_called |= table->called >> i & 1;
        if (hook->need == HOOK_OR_NEXT)
            continue;
        if (!is_called)
            is_complete &= hook_outcome(hook->symbol, hook->need, false) || hook->need != HOOK_REQUIRED;
        is_called = false;
    }
    return is_complete;
}

bool hook_imports(struct import_table *table)
{
    if (atomic_exchange(&table->is_installed, true))
        return true;
    int saved_errno = errno;
    find_functions(table);
    table->next = tables;
    while (!atomic_compare_exchange_weak(&tables, &table->next, table))
        ;
    for_each_module(hook_module, table);
    errno = saved_errno;
    return !table->find || report_missing(table);
}
