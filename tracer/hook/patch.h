/*
 * Hooks by replacing pointers in modules that are already loaded. Unlike an exported symbol, this costs nothing in a
 * program that uses no host, and reaches libraries that were loaded with RTLD_LOCAL.
 */
#pragma once

#include <stdbool.h>
#include <stridescope/layout.h>

#include "tracer/hook/modules.h"

/* The field of type `type` at `offset` bytes into a host's object. */
#define FIELD(type, object, offset) (*(type *)((char *)(object) + (offset)))

/* Whether a word can be loaded from `address`, which may be any number at all. */
bool is_readable(const void *address);

/*
 * The same for every byte of a layout, at one system call for each page. Ask before reading borrowed memory that the
 * program itself is not about to touch: it may have a guard page, be unmapped, or reach past the end of its file.
 */
bool layout_is_readable(struct ss_layout layout);

/* Stores `replacement` in `slot`, even in memory made read-only after relocation. `*original` is set first. */
bool patch_pointer(void **slot, void *replacement, void **original);

/* The same for a word of `module`, wherever in it. */
bool module_store(const struct dl_phdr_info *module, void **slot, void *value);

/* What it means if a hook cannot be installed. */
enum hook_need {
    HOOK_REQUIRED, /* it is reported, and the run gets no verdict */
    HOOK_OPTIONAL, /* nothing: a version that lacks the function has no other way to do the same */
    HOOK_OR_NEXT,  /* the next row of the table is tried: it names the same function in another version */
};

/* Every way of hooking ends here. Logs the outcome, reports a required hook that is missing, returns `is_installed`. */
bool hook_outcome(const char *name, enum hook_need need, bool is_installed);
