/*
 * Hooks by replacing pointers in modules that are already loaded. Unlike an exported symbol, this costs nothing in a
 * program that uses no host, and reaches libraries that were loaded with RTLD_LOCAL.
 */
#pragma once

#include <stdbool.h>

#include "tracer/hook/modules.h"

/* The field of type `type` at `offset` bytes into a host's object. */
#define FIELD(type, object, offset) (*(type *)((char *)(object) + (offset)))

/* Whether a word can be loaded from `address`, which may be any number at all. */
bool is_readable(const void *address);

/* Stores `replacement` in `slot`, even in memory made read-only after relocation. `*original` is set first. */
bool patch_pointer(void **slot, void *replacement, void **original);

/* The same for a word of `module`, wherever in it. */
bool module_store(const struct dl_phdr_info *module, void **slot, void *value);

/* What a module's dynamic section points at. All is NULL for a module without one. */
struct dynamic_tables {
    const ElfW(Sym) * symbols;
    const char *strings;
    const void *gnu_hash;
    const uint32_t *old_hash;
    struct {
        const ElfW(Rela) * begin, *end;
    } relocations[2]; /* of data, and of calls */
};

struct dynamic_tables module_tables(const struct dl_phdr_info *module);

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

struct redirect {
    const char *symbol; /* NULL ends a list */
    void *replacement;
};

/*
 * Sends calls of the listed functions to their replacements, in each loaded module that `accept` takes (all, if it is
 * NULL). The tracer's own calls still reach the real functions.
 */
void redirect_imports(const struct redirect *redirects, bool (*accept)(const struct dl_phdr_info *module));

bool module_contains(const struct dl_phdr_info *module, const void *address);

/* Looks in the global scope, and leaves no error behind for the program's next dlerror(). */
void *find_symbol(const char *name);
