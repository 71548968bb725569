/* Checks of the solver that share no reasoning with it. */
#pragma once

#include <glib.h>

#include "core/solver/query.h"

/* A number from `low` to `high`, both included. */
int64_t random_between(GRand *random, int64_t low, int64_t high);

/* Lists every element of `a` and `b` and compares neighbours. Without `b`, asks about `a` alone. */
enum ss_verdict brute_force(const struct ss_layout *a, const struct ss_layout *b);

/* Asks the solver about `a` and `b`, or `a` alone, and fails the test if an overlap's witness is wrong. */
enum ss_verdict solve_checked(const struct ss_layout *a, const struct ss_layout *b, uint64_t work);
