/* The library's own allocators: CPU memory from malloc(), aligned to a cache line. */
#ifndef CORE_TENSOR_HEAP_H
#define CORE_TENSOR_HEAP_H

#include <stridescope/storage.h>

enum { SS_CACHE_LINE = 64 };

/* Large blocks of the second are fresh pages, which cost nothing until they are touched. */
extern const struct ss_allocator ss_heap, ss_zeroed_heap;

#endif
