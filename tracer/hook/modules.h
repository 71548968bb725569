/*
 * The modules of the process: the program and its shared libraries.
 *
 * The tracer learns of a new module once the loader has relocated it, and before its constructors run. A wrapper around
 * dlopen() would become its caller and lose the real caller's RUNPATH. So the tracer exports __gmon_start__ instead,
 * which the standard start-up code of every module calls if anything defines it.
 */
#pragma once

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* For code that is right but that the tests' sanitizers would stop, or break. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread")))

/* Passes each module to lifecycle_module_loaded(), now and as more are loaded. */
void modules_start(void);
void modules_after_fork(void);

/* Looks for modules that were built without the standard start-up code. That is also done at each load of another. */
void modules_catch_up(void);

/* A library may be loaded where an unloaded one was, so what is known by address holds only until this changes. */
extern _Atomic uint64_t unload_count;

typedef int module_visitor(struct dl_phdr_info *module, size_t size, void *context);

/* Use this in place of dl_iterate_phdr(), which can hang after a fork. It gives no more than a module's segments. */
int for_each_module(module_visitor *visit, void *context);

bool find_module_at(const void *address, struct dl_phdr_info *ret);

/* The first segment of that type which holds `address`, or any address if that is NULL. */
const ElfW(Phdr) * module_segment(const struct dl_phdr_info *module, ElfW(Word) type, const void *address);

bool module_contains(const struct dl_phdr_info *module, const void *address);

/* Without its folder. Empty for the program itself. */
const char *module_file_name(const struct dl_phdr_info *module);

/* The address of a symbol that the module itself exports, or NULL. */
void *module_export(const struct dl_phdr_info *module, const char *name);

/* Whether the module may take a symbol that `is_wanted` from another. Far cheaper than for_each_import(). */
bool module_may_import(const struct dl_phdr_info *module, bool (*is_wanted)(const char *symbol));

/* Looks in the global scope, and leaves no error behind for the program's next dlerror(). */
void *find_symbol(const char *name);

/* What a module's dynamic section points at. All is NULL for a module without one. */
struct dynamic_tables {
    const ElfW(Sym) * symbols;
    const char *strings;
    const void *gnu_hash;
    const uint32_t *old_hash;
    struct {
        const ElfW(Rela) * begin, *end;
    } relocations[2];   /* of data, and of calls */
    const char *soname; /* may be NULL */
};

struct dynamic_tables module_tables(const struct dl_phdr_info *module);
