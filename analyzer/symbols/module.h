/*
 * What one module knows about its code: which function holds an address, and which source lines it stands for.
 * Compilation units are indexed by their own ranges, since Clang writes no .debug_aranges, and a unit's functions
 * are only read once an address falls into it.
 */
#pragma once

#include <elfutils/libdw.h>

#include "analyzer/symbols/symbols.h"

struct code_module {
    const char *path;              /* interned */
    struct elf_module *elf;        /* NULL if the file is gone or is another build */
    GArray *unit_ranges;           /* items are offsets of DIEs */
    GHashTable *functions_by_unit; /* Dwarf_CU -> ranges of its functions */
    GHashTable *source_paths;      /* a file name of libdw, by identity -> the interned, canonical path */
};

/* A function as it was compiled: what was inlined into it is part of it. */
struct code_function {
    struct code_module *module;
    uint64_t entry; /* the same for all its parts, hot and cold; 0 if nothing covers the address */
    bool has_die;
    Dwarf_Die die;
};

struct code_module *code_module_open(const char *path, const char *build_id);
void code_module_close(struct code_module *module);

struct code_function code_module_function_at(struct code_module *module, uint64_t address);

/* Appends the frames of the call that returns to `return_address`, innermost first: always at least one. */
void code_module_append_frames(struct code_module *module, uint64_t return_address, GArray *frames);

/* The name under which the linker knows the function that `die` declares or defines, or NULL. */
const char *function_link_name(Dwarf_Die *die);

/* Where the code of `die` begins; 0 for a declaration. */
uint64_t function_entry(Dwarf_Die *die);

/* Moves `child` to the first child of `parent` if it is zeroed, and to the next one otherwise. False at the end. */
bool die_next_child(Dwarf_Die *parent, Dwarf_Die *child);
