/* One ELF file together with its separate debug file, and the functions that their symbol tables name. */
#pragma once

#include <elfutils/libdw.h>
#include <stdint.h>

/* NULL if `path` is no ELF file with that build id. Debug files are looked for on this machine only. */
struct elf_module *elf_module_open(const char *path, const char *build_id);
void elf_module_close(struct elf_module *module);

/* NULL without debug information. */
Dwarf *elf_module_dwarf(const struct elf_module *module);

/* The raw name of the function whose extent holds `address`, or NULL. */
const char *elf_module_symbol_at(const struct elf_module *module, uint64_t address, uint64_t *start_ret);

/* Where the function `name` starts; 0 if the module has none, or only several local ones. */
uint64_t elf_module_symbol_named(struct elf_module *module, const char *name);
