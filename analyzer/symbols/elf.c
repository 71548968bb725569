#include "analyzer/symbols/elf.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "analyzer/symbols/ranges.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

struct elf_file {
    int descriptor; /* stays open: libdw finds split and shared debug files through it */
    Elf *elf;
};

struct elf_module {
    struct elf_file *file, *debug_file;
    Dwarf *dwarf;
    Elf *symbols_elf; /* whichever of the two files has the fuller symbol table */
    Elf_Data *symbols;
    size_t names_section;
    GArray *symbol_ranges;      /* items are indices into `symbols` */
    GHashTable *ranges_by_name; /* made on first use; an ambiguous name maps to NULL */
};

static struct elf_file *elf_file_open(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf_kind(elf) != ELF_K_ELF) {
        elf_end(elf);
        close(descriptor);
        return NULL;
    }
    return g_memdup2(&(struct elf_file){descriptor, elf}, sizeof(struct elf_file));
}

static void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    close(file->descriptor);
    g_free(file);
}

static struct elf_file *open_build(const char *path, const char *build_id)
{
    struct elf_file *file = elf_file_open(path);
    if (!file)
        return NULL;
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);
    g_autoptr(GString) found = g_string_new(NULL);
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(found, "%02x", ((const uint8_t *)bytes)[i]);
    if (strcmp(found->str, build_id) == 0)
        return file;
    elf_file_close(file);
    return NULL;
}

static bool has_checksum(const struct elf_file *file, GElf_Word checksum)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(file->elf, &size);
    return crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

/* The places are those of "Separate Debug Files" in the manual of GDB. */
static struct elf_file *open_debug_file(Elf *elf, const char *path, const char *build_id)
{
    if (*build_id) {
        g_autofree char *by_id =
            g_strdup_printf(SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
        struct elf_file *file = open_build(by_id, build_id);
        if (file)
            return file;
    }

    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    if (!link)
        return NULL;
    g_autofree char *real_path = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(real_path ? real_path : path);
    static const struct {
        const char *prefix, *subfolder;
    } places[] = {{"", ""}, {"", ".debug"}, {SYSTEM_DEBUG_FOLDER, ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *candidate = g_build_filename(places[i].prefix, folder, places[i].subfolder, link, NULL);
        if (g_strcmp0(candidate, real_path) == 0)
            continue;
        struct elf_file *file = open_build(candidate, build_id);
        if (file && (*build_id || has_checksum(file, checksum)))
            return file;
        elf_file_close(file);
    }
    return NULL;
}

static bool index_symbols(struct elf_module *module, const struct elf_file *file, GElf_Word section_type)
{
    for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != section_type)
            continue;
        module->symbols_elf = file->elf;
        module->symbols = elf_getdata(section, NULL);
        module->names_section = header.sh_link;
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(module->symbols, i, &symbol); i++) {
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
                code_ranges_add(module->symbol_ranges, symbol.st_value, symbol.st_value + symbol.st_size, i);
        }
        code_ranges_sort(module->symbol_ranges);
        return true;
    }
    return false;
}

static Dwarf *open_dwarf(const struct elf_file *file)
{
    Dwarf *dwarf = file ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_CU *first_unit;
    /* A stripped file may keep .debug_frame, which is enough for libdw to open it. */
    if (dwarf && dwarf_get_units(dwarf, NULL, &first_unit, NULL, NULL, NULL, NULL) == 0)
        return dwarf;
    dwarf_end(dwarf);
    return NULL;
}

struct elf_module *elf_module_open(const char *path, const char *build_id)
{
    elf_version(EV_CURRENT);
    struct elf_file *file = open_build(path, build_id);
    if (!file)
        return NULL;

    struct elf_module *module = g_new0(struct elf_module, 1);
    module->file = file;
    module->dwarf = open_dwarf(file);
    if (!module->dwarf) {
        module->debug_file = open_debug_file(file->elf, path, build_id);
        module->dwarf = open_dwarf(module->debug_file);
    }
    module->symbol_ranges = code_ranges_create();
    if (!index_symbols(module, file, SHT_SYMTAB) && !index_symbols(module, module->debug_file, SHT_SYMTAB))
        index_symbols(module, file, SHT_DYNSYM);
    return module;
}

void elf_module_close(struct elf_module *module)
{
    if (!module)
        return;
    g_clear_pointer(&module->ranges_by_name, g_hash_table_unref);
    g_array_unref(module->symbol_ranges);
    dwarf_end(module->dwarf);
    elf_file_close(module->debug_file);
    elf_file_close(module->file);
    g_free(module);
}

Dwarf *elf_module_dwarf(const struct elf_module *module)
{
    return module->dwarf;
}

static char *read_symbol(const struct elf_module *module, const struct code_range *range, GElf_Sym *symbol_ret)
{
    gelf_getsym(module->symbols, (int)range->item, symbol_ret);
    return elf_strptr(module->symbols_elf, module->names_section, symbol_ret->st_name);
}

const char *elf_module_symbol_at(const struct elf_module *module, uint64_t address, uint64_t *start_ret)
{
    const struct code_range *range = code_ranges_find(module->symbol_ranges, address);
    if (!range)
        return NULL;
    *start_ret = range->start;
    GElf_Sym symbol;
    return read_symbol(module, range, &symbol);
}

static void index_names(struct elf_module *module)
{
    module->ranges_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) global_names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < module->symbol_ranges->len; i++) {
        struct code_range *range = &g_array_index(module->symbol_ranges, struct code_range, i);
        GElf_Sym symbol;
        char *name = read_symbol(module, range, &symbol);
        if (!name || g_hash_table_contains(global_names, name))
            continue;
        bool global = GELF_ST_BIND(symbol.st_info) != STB_LOCAL;
        bool ambiguous = !global && g_hash_table_contains(module->ranges_by_name, name);
        g_hash_table_insert(module->ranges_by_name, name, ambiguous ? NULL : range);
        if (global)
            g_hash_table_add(global_names, name);
    }
}

uint64_t elf_module_symbol_named(struct elf_module *module, const char *name)
{
    if (!module->ranges_by_name)
        index_names(module);
    const struct code_range *range = g_hash_table_lookup(module->ranges_by_name, name);
    return range ? range->start : 0;
}
