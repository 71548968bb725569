/*
 * Stands between a module and a function that it imports, without knowing the function's signature. The module's slot
 * is pointed at a stub, which saves the argument registers, calls a handler, restores them and jumps to the function.
 * The function finds its registers and its stack as the caller left them, and returns straight to the caller.
 *
 * Each slot keeps the address that the loader gave it, so several copies of a library can be used side by side.
 */
#pragma once

#include "tracer/arch/arch.h"
#include "tracer/hook/imports.h"
#include "tracer/stack/stack.h"

static inline struct caller caller_of(const struct arguments *arguments)
{
    return (struct caller){&arguments->return_address};
}

struct intercept;

/* Returns true if it has made the call itself, with intercept_forward(). */
typedef bool intercept_handler(const struct intercept *intercept, struct arguments *arguments);

struct intercept {
    void *real;     /* under lazy binding, it leads into the loader until the first call */
    void *original; /* what the slot held */
    intercept_handler *handler;
    char symbol[56];
};

/*
 * For a host's on_module(): the first readies an intercept, and the second sends the slot's calls to it. The first
 * returns NULL for a slot that is to be left alone. One that cannot be taken over is reported as unchecked.
 */
const struct intercept *intercept_prepare(const struct dl_phdr_info *module, const struct import *import,
                                          intercept_handler *handler);
void intercept_install(const struct dl_phdr_info *module, const struct import *import,
                       const struct intercept *intercept);

/* For a function that the program has looked up by name: it is handed the stub instead. NULL if all are taken. */
const struct intercept *intercept_function(void *function, const char *symbol, intercept_handler *handler);
void *intercept_stub(const struct intercept *intercept);

/* From 0 up to INTERCEPT_COUNT, to index a handler's own table. */
size_t intercept_number(const struct intercept *intercept);

/* Makes the call, for a function with at most 16 words on the stack that returns one number, a pointer or nothing. */
void intercept_forward(const struct intercept *intercept, struct arguments *arguments);
