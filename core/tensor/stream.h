/*
 * Writing past the cache. An ordinary store first fetches its line from memory, only to overwrite it. An output that
 * is too large to stay in the cache is better sent straight to memory, a whole line at a time.
 */
#ifndef CORE_TENSOR_STREAM_H
#define CORE_TENSOR_STREAM_H

#include "core/tensor/tensor.h"

#include <string.h>

/* About the cache that one core can use. glibc's own figure counts that of all cores, so it is no guide. */
enum { SS_STREAM_FROM_BYTES = 16 << 20 };

#ifdef __x86_64__
#include <emmintrin.h>

/* Both are aligned to a line. */
SS_INLINE void ss_stream_line(void *out, const void *line)
{
#pragma GCC unroll 4
    for (size_t at = 0; at < SS_CACHE_LINE / sizeof(__m128i); at++)
        _mm_stream_si128((__m128i *)out + at, ((const __m128i *)line)[at]);
}

/* Keeps later stores from overtaking the streamed ones. */
SS_INLINE void ss_stream_end(void)
{
    _mm_sfence();
}
#else
SS_INLINE void ss_stream_line(void *out, const void *line)
{
    memcpy(out, line, SS_CACHE_LINE);
}

SS_INLINE void ss_stream_end(void) {}
#endif

#endif
