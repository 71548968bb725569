/*
 * Checksums of the bytes that a view covers, to learn whether they have changed. The cost follows those bytes, not the
 * size of the storage: gaps are skipped, and a dimension that repeats its elements is read once.
 *
 * A layout's offset is an address, as operand_layout() gives it. The caller makes sure that the bytes are in host
 * memory and still there. Nothing here allocates or locks.
 */
#pragma once

#include <stridescope/layout.h>

/* How many bytes checksum_layout() reads, for callers with a budget. 0 for an empty or malformed layout. */
uint64_t checksum_cost(const struct ss_layout *layout);

/* Depends on the values in the order of their addresses, and not on where they lie. */
uint64_t checksum_layout(const struct ss_layout *layout);

/*
 * A sum with one term for each 64-byte line that the layout touches, cut to `bounds`. What a write adds to this sum is
 * therefore what it adds to the sum of the whole storage, so writes that undo each other cancel, whatever their
 * layouts.
 */
uint64_t checksum_lines(const struct ss_layout *layout, struct ss_span bounds);
