/*
 * Freed blocks of one size, kept for the next objects of their type. Most operations make a view or a storage that soon
 * ends, and a step of a program frees more of them at once than malloc's own fast path holds.
 */
#pragma once

#include <glib.h>

enum { MOST_SPARES = 512 };

/* A zeroed one is empty. */
struct spares {
    size_t count;
    void *blocks[MOST_SPARES];
};

/* The block is not cleared. */
static inline void *spares_take(struct spares *spares, size_t bytes)
{
    return spares->count ? spares->blocks[--spares->count] : g_malloc(bytes);
}

static inline void spares_return(struct spares *spares G_GNUC_UNUSED, void *block)
{
    /* The sanitizer has to see each block end. */
#ifndef __SANITIZE_ADDRESS__
    if (spares->count < MOST_SPARES) {
        spares->blocks[spares->count++] = block;
        return;
    }
#endif
    g_free(block);
}
