/*
 * Tells hosts of each module of the process: of those that it starts with, and of later ones once the loader has
 * relocated them and before their constructors run.
 *
 * A wrapper round dlopen() would become its caller and lose the real caller's RUNPATH. So the tracer exports
 * __gmon_start__ instead, which the standard start-up code of every module calls if anything defines it.
 */
#pragma once

#include "tracer/hook/patch.h"

/* Listeners run one at a time, under the loader's lock: they must neither load a module nor call into one. */
typedef void module_listener(const struct dl_phdr_info *module);

/* Call it in a constructor of priority 101. */
void modules_listen(module_listener *listener);

/* The address of a symbol that the module itself exports, or NULL. */
void *module_export(const struct dl_phdr_info *module, const char *name);

/* Whether the module may take a symbol that `is_wanted` from another. Far cheaper than for_each_import(). */
bool module_may_import(const struct dl_phdr_info *module, bool (*is_wanted)(const char *symbol));

/* Without its folder. Empty for the program itself. */
const char *module_file_name(const struct dl_phdr_info *module);

bool find_module_at(const void *address, struct dl_phdr_info *ret);
