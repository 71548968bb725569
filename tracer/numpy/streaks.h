/*
 * A Python loop over single elements makes millions of operations, and after its first turns they tell no rule anything
 * new. A streak is a run of such reads and writes with no other operation in between. Within one, each instruction
 * reports only its first accesses to each storage.
 *
 * Every access is still reported where a rule can depend on which element it is: once there is a second thread, in
 * memory that is borrowed or has been resized, and, for writes, once any view has been saved or frozen.
 */
#pragma once

#include "tracer/numpy/abi.h"

/* Counts an access to one element, and says whether it can be left out. */
bool streak_covers(const struct array *array, bool is_write);

/* For any other operation, and for the end of a storage. */
void streak_end(void);
