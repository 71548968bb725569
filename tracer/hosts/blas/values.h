/* The values that one call gives to its routine's parameters and terms, whichever interface it came through. */
#pragma once

#include "tracer/hook/intercept.h"
#include "tracer/hosts/blas/names.h"

struct call {
    const struct signature *signature;
    const struct arguments *arguments;
    bool has_64_bit_integers, is_row_major;
};

/* An array, or NULL if this form of the routine lacks the parameter. */
const void *pointer_of(const struct call *call, int parameter);

/* An integer, a capital letter, or for a scalar 0, 1 or another number. */
int64_t value_of(const struct call *call, int parameter);

/* The value of the routine's term with that number. */
int64_t evaluate(const struct call *call, uint8_t number);
