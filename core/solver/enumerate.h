/* The search for a point of a reduced lattice inside its box, in integers only. */
#pragma once

#include "core/solver/reduce.h"

/*
 * Finds the first `rank` coordinates of a point in the box. They differ from `excluded`, unless that is NULL. Answers
 * SS_UNDECIDED if the work runs out, or if the axes are too poor for a proof.
 */
enum ss_verdict ss_lattice_enumerate(const struct lattice *lattice, const int64_t *excluded, uint64_t *work,
                                     int64_t *ret);
