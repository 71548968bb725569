/* Turns return addresses in ELF files into functions, files and lines. Files are opened once and kept. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A return address as the tracer saw it. */
struct native_address {
    const char *module;   /* absolute path */
    const char *build_id; /* lowercase hex; empty if the module had none */
    uint64_t address;     /* with the load bias taken off */
};

/* Strings are interned with g_intern_string(). */
struct source_frame {
    const char *module;
    uint64_t address;
    const char *function; /* demangled; NULL if no symbol covers the address */
    const char *file;     /* absolute where the debug information allows; NULL without it */
    int line;             /* 0 where the debug information proves the function but no one line of it */
    bool module_changed;  /* the file is gone or is another build, so nothing was read from it */
};

struct symbols *symbols_create(void);
void symbols_destroy(struct symbols *symbols);

/*
 * Resolves a stack, innermost first, to an array of struct source_frame in the same order. Each address gives at
 * least one frame; inlined calls, and tail calls that the debug information proves, add more.
 */
GArray *symbols_resolve(struct symbols *symbols, const struct native_address *stack, size_t depth);
