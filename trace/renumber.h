/*
 * Gives the views and storages in a trace small ids that are used again as soon as they are free. The addresses that
 * hosts use as ids wander through the heap, which hides from a compressor that each step of a loop is like the last.
 */
#pragma once

#include "trace/format.h"

struct renumbering *renumbering_create(void);
void renumbering_destroy(struct renumbering *renumbering);

/* Rewrites a sound record in place. False if it only tells of the end of something never seen, and can be left out. */
bool renumber_record(struct renumbering *renumbering, union record_header header, uint64_t *body);
