/*
 * The method for equations with many unrelated strides. The integer points (x[0], ..., x[n-1], rest) that satisfy the
 * equation form a lattice, and a solution is a lattice point inside the box of the bounds. In a basis of short, nearly
 * orthogonal vectors, few points lie near the box, and they are enumerated.
 *
 * Floating point only chooses the basis and the directions to look along. A branch is dropped on an integer proof that
 * a plane separates it from the box, which holds however poor the choice was.
 */
#pragma once

#include "core/solver/equation.h"

enum { LATTICE_MAX_RANK = 24 };

/*
 * Solves an equation of 1 to LATTICE_MAX_RANK terms, leaving a solution in their values. Answers SS_UNDECIDED when the
 * work runs out, and also when the numbers are too extreme for a proof.
 */
enum ss_verdict ss_lattice_solve(const struct equation *equation, uint64_t *work);
