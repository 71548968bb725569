/* From a symbol such as `scipy_cblas_dgemm64_` to its row in routines.h, and to where its arguments are. */
#pragma once

#include <stddef.h>

#include "tracer/hosts/blas/parser.h"

enum interface { INTERFACE_FORTRAN, INTERFACE_CBLAS, INTERFACE_LAPACKE, INTERFACE_LAPACKE_WORK };

enum { PLACE_VECTOR = 0x80, PLACE_NONE = 0xff };

struct signature {
    const struct parsed_routine *routine;
    char name[32];     /* without what a vendor has added */
    uint8_t interface; /* enum interface */
    bool is_complex, is_double;
    bool has_order;    /* rows or columns, as the first argument */
    bool is_bare;      /* a Fortran name without its underscore, which a function of the program's may have too */
    bool says_64_bits; /* its suffix promises integers of 64 bits */
    /* Of each parameter: its index among the integer arguments, or among the vectors with PLACE_VECTOR. */
    uint8_t places[MAX_PARAMETERS];
    /* Bits by that index, for the arrays, and for the integers and letters that come by value. */
    uint32_t array_places, number_places;
    uint32_t other_parameters; /* a bit for each of the rest, by its own number */
};

/* A quick test that errs towards yes. */
bool may_name_routine(const char *symbol);

/* Whether the symbol has the form of a routine, and its name does not show that it only computes a number, such as a
 * norm. */
bool may_name_writer(const char *symbol);

/* False if no row describes the symbol. The first use of a row parses it, so calls must not overlap. */
bool find_signature(const char *symbol, struct signature *ret);
