/* The libraries that provide BLAS and LAPACK. A process may hold several, with integers of different widths. */
#pragma once

#include <stridescope/annotate.h>

#include "tracer/hook/intercept.h"

struct library_traits {
    bool has_64_bit_integers;
    bool is_mkl;               /* which shares even a copy out among threads */
    bool transposes_for_lacpy; /* its LAPACKE does, for a matrix by rows */
};

struct library {
    struct stridescope_host host;
    struct library_traits traits;
    bool provides_routines;
};

/* Whether the module itself implements BLAS or LAPACK, or is a front for one that does. */
bool provides_routines(const struct dl_phdr_info *module);

/* The library that the intercept leads to. It lives as long as the process. */
const struct library *library_behind(const struct intercept *intercept);
