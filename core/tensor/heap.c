#include "core/tensor/heap.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, HUGE_PAGES_FROM = 2 * HUGE_PAGE, FRESH_PAGES_FROM = 32 << 20 };

/* malloc() maps the largest blocks anew each time. Ends that fill no huge page would cost 512 page faults more. */
static size_t alignment_of(size_t bytes)
{
    return bytes >= FRESH_PAGES_FROM ? HUGE_PAGE : SS_CACHE_LINE;
}

static size_t block_bytes(size_t bytes)
{
    return bytes + (-bytes & (alignment_of(bytes) - 1)) + alignment_of(bytes);
}

/* glibc's aligned_alloc() bypasses its caches and fragments the heap, so align by hand and note the block's start. */
static void *place_in(char *block, size_t bytes)
{
    if (!block)
        return NULL;
    char *data = block + alignment_of(bytes) - ((uintptr_t)block & (alignment_of(bytes) - 1));
    ((void **)data)[-1] = block;
    /* Page faults cost more than the arithmetic that first fills a large tensor. */
    if (bytes >= HUGE_PAGES_FROM) {
        char *first_page = data + -(uintptr_t)data % (size_t)getpagesize();
        madvise(first_page, block + block_bytes(bytes) - first_page, MADV_HUGEPAGE);
    }
    return data;
}

static void *allocate(void *context, size_t bytes)
{
    (void)context;
    return place_in(malloc(block_bytes(bytes)), bytes);
}

static void *allocate_zeroed(void *context, size_t bytes)
{
    (void)context;
    return place_in(calloc(1, block_bytes(bytes)), bytes);
}

static void release(void *context, void *data, size_t bytes)
{
    (void)context, (void)bytes;
    free(((void **)data)[-1]);
}

const struct ss_allocator ss_heap = {allocate, release}, ss_zeroed_heap = {allocate_zeroed, release};
