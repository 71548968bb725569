/*
 * The method for equations with many unrelated strides. The integer points (x[0], ..., x[n-1], rest) that satisfy the
 * equation form a lattice, and a solution is a lattice point inside the box of the bounds. In a basis of short, nearly
 * orthogonal vectors, few points lie near the box, and they are enumerated.
 *
 * Floating point only chooses the basis and the directions to look along. Points are dropped on an integer proof that
 * a plane separates them from the box, which holds however poor the choice was.
 */
#pragma once

#include "core/solver/equation.h"

enum { LATTICE_MAX_RANK = 40 };

enum solution_kind {
    ANY_SOLUTION,
    OTHER_SOLUTION, /* the terms' values are a solution already, and that one does not count */
};

/*
 * Solves an equation of 1 to LATTICE_MAX_RANK terms, leaving a solution in their values. Answers SS_UNDECIDED when the
 * numbers are too extreme for a proof, and when most of the work is spent: an eighth is left to the search, which
 * suits some equations better.
 */
enum ss_verdict ss_lattice_solve(const struct equation *equation, enum solution_kind kind, uint64_t *work);
