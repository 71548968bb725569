/*
 * What each routine of BLAS and LAPACK reads and writes. One row serves all its precisions and interfaces.
 *
 * names       Patterns in which [..] holds the precisions of the elements: "[sd]symv [cz]hemv".
 *
 * parameters  In Fortran's order, up to the last that matters. A parameter is an integer, unless it is
 *                 uplo=UL           a letter, one of those given; with none given, any
 *                 alpha:T  c:R      a scalar of the element type, or of its real type
 *                 a:T* w:R* ipiv:I* an array of the element type, its real type, or integers
 *             With @r or @c only real or complex routines have it, and with @e only LAPACKE's plain functions.
 *             Those plain functions end at the bar. An array's increment or leading dimension comes right after it.
 *
 * operands    Separated by semicolons: VERB ARRAY SHAPE [if CONDITION] [, read if CONDITION]
 *                 read, write, update
 *                 pair              read in step with the output, which it may therefore be, unless `alpha` is complex
 *                 copy              the same, and the output becomes a copy of it
 *                 shift             the same, in a plain loop over the columns, unless the library is MKL
 *                 swap              updated in step with the other output
 *                 sum               updated by addition, so an increment of zero does no harm
 *
 *                 array(n)  vector(n)  general(m, n[, trans])  triangle(uplo, m, n[, diag])
 *                 band(m, n, kl, ku[, diag])  packed(uplo, n[, diag])
 *
 * condition   Without it the routine returns at once, or refuses. So it does for an unknown letter, a negative size,
 *             a leading dimension that is too small, and a workspace query.
 *
 * Expressions have C's ?: | & < + - * ! and min(), max(). `side=L` and `job=AS` ask for one of some letters, and
 * `beta=1` for a number. A scalar counts as 0, 1, another real number, or a complex one.
 */
#pragma once

struct routine {
    const char *names; /* NULL ends a table */
    const char *parameters, *operands, *condition;
};

enum { MAX_ROUTINES = 128 };

extern const struct routine blas_routines[MAX_ROUTINES], lapack_routines[MAX_ROUTINES];
