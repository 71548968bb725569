#include "analyzer/symbols/units.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

static bool includes(Dwarf_Files *files, size_t count, const char *part)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(dwarf_filesrc(files, i, NULL, NULL) ?: "", part))
            return true;
    return false;
}

static char *path_of(Dwarf_Die *unit, Dwarf_Files *files)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    const char *name = dwarf_diename(unit) ?: dwarf_filesrc(files, 0, NULL, NULL) ?: "?";
    return g_canonicalize_filename(name, folder && *folder == '/' ? folder : "/");
}

GPtrArray *units_that_lack(Elf *elf, const char *present, const char *absent)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    uint8_t type;
    Dwarf_Die unit;
    for (Dwarf_CU *cursor = NULL; dwarf && !dwarf_get_units(dwarf, cursor, &cursor, NULL, &type, &unit, NULL);) {
        Dwarf_Files *files;
        size_t count;
        if ((type == DW_UT_compile || type == DW_UT_skeleton) && !dwarf_getsrcfiles(&unit, &files, &count) &&
            includes(files, count, present) && !includes(files, count, absent))
            g_ptr_array_add(found, path_of(&unit, files));
    }
    dwarf_end(dwarf);
    return found;
}
