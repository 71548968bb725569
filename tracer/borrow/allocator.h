/*
 * Tells listeners of memory that the program gives back: by free(), realloc(), delete, munmap() or mremap(). Nothing is
 * hooked until the first listener comes, so a program that borrows no memory pays nothing.
 *
 * Any allocator will do that is a shared library and has malloc_usable_size(), and so will that of a sanitizer.
 */
#pragma once

#include <stdbool.h>
#include <stridescope/layout.h>

#include "tracer/stack/stack.h"

/* A listener runs on the releasing thread, and may be entered again if it frees memory itself. */
struct release_listener {
    /* The bytes are about to be released. */
    void (*released)(struct ss_span bytes, struct caller caller);
    /*
     * realloc() may keep the bytes or not, and by the time that is known another thread may have been given them. So
     * `moving` comes before it, and returns a value for `moved`, which comes after it with the bytes that were `lost`.
     */
    uint64_t (*moving)(struct ss_span bytes, struct caller caller);
    void (*moved)(struct ss_span bytes, struct ss_span lost, uint64_t value, struct caller caller);
};

/* Call it once for each listener, of which there may be two. */
void allocator_listen(const struct release_listener *listener);

/* Hears of each block that malloc() or realloc() returns to `code`, which is NULL if that is not known. */
typedef void allocation_listener(struct ss_span bytes, const void *code);

/* Call it after allocator_listen(). False if some blocks cannot be seen. */
bool allocator_listen_to_malloc(allocation_listener *listener);
