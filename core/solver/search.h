/*
 * Depth-first search over an equation's terms, from the largest stride down. Ranges and common divisors leave ordinary
 * layouts a handful of steps. An equation that needs more goes to the lattice, and comes back if that gives up.
 */
#pragma once

#include "core/solver/equation.h"

/* Steps tried before the lattice. A small lattice costs about as much to set up. */
enum { QUICK_WORK = 64 };

/* Solves an equation of at least one term. A solution is left in the terms' values. */
enum ss_verdict ss_search(const struct equation *equation, uint64_t *work);
