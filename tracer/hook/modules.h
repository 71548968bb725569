/* The modules that the process has loaded, and when that changes. */
#pragma once

#include <link.h>
#include <stdatomic.h>
#include <stdint.h>

/* A library may be loaded where an unloaded one was, so what is known by address holds only until this changes. */
extern _Atomic uint64_t unload_count;

typedef int module_visitor(struct dl_phdr_info *module, size_t size, void *context);

/* Use this in place of dl_iterate_phdr(), which can hang after a fork. It gives no more than a module's segments. */
int for_each_module(module_visitor *visit, void *context);

/* Changes when a module is loaded or unloaded. */
uint64_t modules_hash(void);
