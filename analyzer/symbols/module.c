#include "analyzer/symbols/module.h"

#include <dwarf.h>
#include <string.h>

#include "analyzer/symbols/elf.h"
#include "analyzer/symbols/ranges.h"

/* From the C++ runtime, whose header C cannot include. */
char *demangle(const char *name, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle");

bool die_next_child(Dwarf_Die *parent, Dwarf_Die *child)
{
    return (child->addr ? dwarf_siblingof(child, child) : dwarf_child(parent, child)) == 0;
}

uint64_t function_entry(Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    return dwarf_ranges(die, 0, &base, &start, &end) > 0 ? start : 0;
}

static const char *die_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

const char *function_link_name(Dwarf_Die *die)
{
    const char *name = die_string(die, DW_AT_linkage_name);
    if (!name)
        name = die_string(die, DW_AT_MIPS_linkage_name);
    return name ? name : dwarf_diename(die);
}

static bool is_mangled(const char *name)
{
    return name && g_str_has_prefix(name, "_Z");
}

static const char *readable_name(const char *symbol)
{
    if (!symbol || !*symbol)
        return NULL;
    /* What follows a dot names a compiler's clone (.cold, .isra.0), and what follows an @ a symbol version. */
    g_autofree char *name = g_strndup(symbol, 1 + strcspn(symbol + 1, ".@"));
    g_autofree char *demangled = is_mangled(name) ? demangle(name, NULL, NULL, NULL) : NULL;
    return g_intern_string(demangled ? demangled : name);
}

static const char *function_name(Dwarf_Die *die)
{
    const char *link_name = function_link_name(die);
    return is_mangled(link_name) ? readable_name(link_name) : g_intern_string(dwarf_diename(die));
}

struct code_module *code_module_open(const char *path, const char *build_id)
{
    struct code_module *module = g_new(struct code_module, 1);
    *module = (struct code_module){
        .path = g_intern_string(path),
        .elf = elf_module_open(path, build_id),
        .unit_ranges = code_ranges_create(),
        .functions_by_unit = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .source_paths = g_hash_table_new(NULL, NULL),
    };
    Dwarf *dwarf = module->elf ? elf_module_dwarf(module->elf) : NULL;
    Dwarf_Die unit_die;
    for (Dwarf_CU *unit = NULL; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &unit_die, NULL) == 0;)
        code_ranges_add_die(module->unit_ranges, &unit_die);
    code_ranges_sort(module->unit_ranges);
    return module;
}

void code_module_close(struct code_module *module)
{
    if (!module)
        return;
    g_hash_table_unref(module->source_paths);
    g_hash_table_unref(module->functions_by_unit);
    g_array_unref(module->unit_ranges);
    elf_module_close(module->elf);
    g_free(module);
}

static bool find_unit(const struct code_module *module, uint64_t address, Dwarf_Die *unit_ret)
{
    const struct code_range *range = code_ranges_find(module->unit_ranges, address);
    return range && dwarf_offdie(elf_module_dwarf(module->elf), range->item, unit_ret);
}

/* Functions nest anywhere: in namespaces, in local classes (lambdas), and in other functions (OpenMP bodies). */
static void index_functions(Dwarf_Die *parent, GArray *ranges)
{
    for (Dwarf_Die child = {0}; die_next_child(parent, &child);) {
        if (dwarf_tag(&child) == DW_TAG_subprogram)
            code_ranges_add_die(ranges, &child);
        index_functions(&child, ranges);
    }
}

static bool find_function(struct code_module *module, uint64_t address, Dwarf_Die *function_ret)
{
    Dwarf_Die unit, split_unit;
    if (!find_unit(module, address, &unit))
        return false;
    if (dwarf_cu_info(unit.cu, NULL, NULL, NULL, &split_unit, NULL, NULL, NULL) == 0 && split_unit.addr)
        unit = split_unit;

    GArray *ranges = g_hash_table_lookup(module->functions_by_unit, unit.cu);
    if (!ranges) {
        ranges = code_ranges_create();
        index_functions(&unit, ranges);
        code_ranges_sort(ranges);
        g_hash_table_insert(module->functions_by_unit, unit.cu, ranges);
    }
    const struct code_range *range = code_ranges_find(ranges, address);
    return range && dwarf_offdie(dwarf_cu_getdwarf(unit.cu), range->item, function_ret);
}

struct code_function code_module_function_at(struct code_module *module, uint64_t address)
{
    struct code_function function = {.module = module};
    function.has_die = find_function(module, address, &function.die);
    if (function.has_die)
        function.entry = function_entry(&function.die);
    else if (module->elf)
        elf_module_symbol_at(module->elf, address, &function.entry);
    return function;
}

static const char *canonical_path(const char *name, const char *compile_folder)
{
    bool anchored = compile_folder && g_path_is_absolute(compile_folder);
    /* Reproducible builds record no real folder, and the analyzer's own would be a guess. */
    if (!g_path_is_absolute(name) && !anchored)
        return g_intern_string(name);
    g_autofree char *joined = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(compile_folder, name, NULL);
    g_autofree char *path = realpath(joined, NULL);
    if (!path)
        path = g_canonicalize_filename(joined, NULL);
    return g_intern_string(path);
}

static const char *source_path(struct code_module *module, Dwarf_Die *unit, const char *name)
{
    if (!name)
        return NULL;
    const char *path = g_hash_table_lookup(module->source_paths, name);
    if (!path) {
        path = canonical_path(name, die_string(unit, DW_AT_comp_dir));
        g_hash_table_insert(module->source_paths, (void *)name, (void *)path);
    }
    return path;
}

static void move_to_inlining_call(struct code_module *module, Dwarf_Die *unit, Dwarf_Die *inlined,
                                  struct source_frame *frame)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    bool has_file = dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) == 0 &&
                    dwarf_getsrcfiles(unit, &files, NULL) == 0;
    frame->file = has_file ? source_path(module, unit, dwarf_filesrc(files, file, NULL, NULL)) : NULL;
    frame->line = dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) == 0 ? (int)line : 0;
}

/* Appends a frame for each call inlined below `scope`, and leaves `frame` at the place in `scope` itself. */
static bool append_inlined_frames(struct code_module *module, Dwarf_Die *unit, Dwarf_Die *scope,
                                  struct source_frame *frame, GArray *frames)
{
    for (Dwarf_Die child = {0}; die_next_child(scope, &child);) {
        int tag = dwarf_tag(&child);
        /* The ranges of a block are no guide: GCC leaves some without any. */
        if (tag == DW_TAG_lexical_block && append_inlined_frames(module, unit, &child, frame, frames))
            return true;
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, frame->address - 1) > 0) {
            append_inlined_frames(module, unit, &child, frame, frames);
            frame->function = function_name(&child);
            g_array_append_val(frames, *frame);
            move_to_inlining_call(module, unit, &child, frame);
            return true;
        }
    }
    return false;
}

void code_module_append_frames(struct code_module *module, uint64_t return_address, GArray *frames)
{
    uint64_t call = return_address - 1;
    struct source_frame frame = {.module = module->path, .address = return_address, .module_changed = !module->elf};

    Dwarf_Die unit, function;
    if (find_unit(module, call, &unit)) {
        Dwarf_Line *line = dwarf_getsrc_die(&unit, call);
        if (line) {
            frame.file = source_path(module, &unit, dwarf_linesrc(line, NULL, NULL));
            dwarf_lineno(line, &frame.line);
        }
        if (find_function(module, call, &function)) {
            append_inlined_frames(module, &unit, &function, &frame, frames);
            frame.function = function_name(&function);
        }
    }
    uint64_t start;
    if (!frame.function && module->elf)
        frame.function = readable_name(elf_module_symbol_at(module->elf, call, &start));
    g_array_append_val(frames, frame);
}
