/*
 * Replaces the numbers in a trace that follow from earlier ones by their differences from those: a storage's address,
 * which each of its operands repeats, and a mark's value, which counts up. The steps of a loop then look alike.
 */
#pragma once

#include "trace/format.h"

enum { DELTA_STORAGE_BITS = 14, DELTA_MARK_KINDS = 16 };

/* Zeroed at the start of a trace. Storages or kinds that share a place only compress less well. */
struct deltas {
    uint64_t addresses[1 << DELTA_STORAGE_BITS];
    uint64_t values[DELTA_MARK_KINDS];
};

enum direction { TO_DELTAS, FROM_DELTAS };

/* Rewrites a record in place. It need not be sound. */
void deltas_apply(struct deltas *deltas, enum direction direction, union record_header header, uint64_t *body);
