/*
 * A module calls a function of another through a slot that the loader fills in. Storing another address there hooks the
 * calls of that module alone, and the tracer's own calls still reach the real function.
 *
 *     static const struct import_hook hooks[] = {{"lib_copy", on_copy, &real_copy}, {0}};
 *     static struct import_table table = {hooks, .find = lib_symbol};
 *     hook_imports(&table);
 */
#pragma once

#include "tracer/hook/patch.h"

struct import_hook {
    const char *symbol; /* NULL ends a list */
    void *replacement;
    void *real; /* the variable that gets the function's address, if the table has `find` */
    enum hook_need need;
};

struct import_table {
    const struct import_hook *hooks;
    /*
     * Gives a symbol's address, or NULL. A hook is missing if it has none, or if no loaded module calls it through a
     * slot. Without `find` the functions are libc's: replacements call them by name, and none counts as missing.
     */
    void *(*find)(const char *symbol);
    bool (*accepts)(const struct dl_phdr_info *module); /* NULL takes every module */
    bool spares_variables; /* leaves alone pointers that begin as the function, and that the program may have changed */

    uint64_t called; /* set by hook_imports(): a bit for each hook that has a slot, so a table holds at most 64 */

    /* The rest is private. */
    struct import_table *next;
    atomic_bool is_installed;
    uint64_t active;
    bool is_wanted[UINT8_MAX + 1]; /* by a symbol's first letters: a BLAS has tens of thousands of imports */
};

/*
 * Installs the hooks in the modules that are loaded, and in each later one before its constructors run. Only the first
 * call for a table does anything. Returns false if a required hook is missing, which has then been reported.
 */
bool hook_imports(struct import_table *table);

/* Installs every table in a new module. */
void imports_hook_module(const struct dl_phdr_info *module);

/* A slot through which a module reaches a symbol by name. */
struct import {
    const char *symbol;
    void **slot;
    const ElfW(Rela) * relocation;
    bool is_own;      /* the module has a definition too */
    bool is_function; /* false also where the linker did not know */
};

typedef void import_visitor(const struct dl_phdr_info *module, const struct import *import, const void *context);

void for_each_import(const struct dl_phdr_info *module, import_visitor *visit, const void *context);
