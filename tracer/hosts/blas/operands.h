/* Works out from the arguments of one call which elements it touches. */
#pragma once

#include "tracer/hosts/blas/libraries.h"
#include "tracer/hosts/blas/names.h"

/* Which part of each line is touched. A line is a column, or a row if rows are contiguous. */
struct profile {
    int64_t first_line, lines;
    int64_t first, length;   /* no line goes beyond [first, length) */
    int64_t from, to, slope; /* line j has [from + slope * j, to + slope * j) */
    int64_t leading;         /* from one line to the next; 0 for packed lines */
};

struct blas_operand {
    uint8_t parameter, kind;
    unsigned use; /* with STRIDESCOPE_PARTIAL, `profile` applies */
    const char *first;
    int64_t itemsize;
    int rank;
    int64_t sizes[2], strides[2]; /* in elements */
    struct profile profile;
};

/* Returns how many operands there are: none if the routine returns at once or refuses. */
size_t find_operands(const struct signature *signature, const struct arguments *arguments,
                     struct library_traits library, struct blas_operand ret[MAX_OPERANDS]);

/* A hash of all that find_operands() looks at. */
uint64_t hash_arguments(const struct signature *signature, const struct arguments *arguments,
                        struct library_traits library, uint64_t seed);

struct run {
    int64_t start, count; /* in elements, from the operand's first; `count` may be below 1 */
};

struct run profile_run(const struct profile *profile, int64_t line);
