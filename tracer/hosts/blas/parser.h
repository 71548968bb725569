/* A row of routines.h in a form that is quick to evaluate. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tracer/hosts/blas/routines.h"

enum { MAX_PARAMETERS = 26, MAX_OPERANDS = 12, MAX_TERMS = 160, MAX_SHAPE_TERMS = 5 };

enum parameter_kind { PARAMETER_INTEGER, PARAMETER_LETTER, PARAMETER_SCALAR, PARAMETER_ARRAY };

struct parameter {
    char name[8];
    uint8_t kind;      /* enum parameter_kind */
    char type;         /* T, R or I */
    char only;         /* r, c, e or 0 */
    bool is_workspace; /* it follows the bar */
    uint32_t letters;  /* see letter_bit(); 0 for any */
};

/* Terms refer to others by number. Number 0 stands for one that was left out. */
struct term {
    char operation; /* an operator as it is written, or one of those below */
    uint8_t of[3];
    int32_t value;
};

enum { TERM_NUMBER = 'n', TERM_PARAMETER = 'p', TERM_AMONG = 'a', TERM_MIN = 'm', TERM_MAX = 'M' };

enum shape { SHAPE_ARRAY, SHAPE_VECTOR, SHAPE_GENERAL, SHAPE_TRIANGLE, SHAPE_BAND, SHAPE_PACKED };

struct operand_rule {
    uint8_t parameter, shape;
    uint16_t use;
    uint8_t terms[MAX_SHAPE_TERMS], condition, read_condition;
};

struct parsed_routine {
    struct parameter parameters[MAX_PARAMETERS];
    struct operand_rule operands[MAX_OPERANDS];
    struct term terms[MAX_TERMS];
    uint8_t parameter_count, operand_count, term_count, condition;
    bool copies, has_matrix;
};

static inline uint32_t letter_bit(int64_t letter)
{
    return letter >= 'A' && letter <= 'Z' ? 1U << (letter - 'A') : 0;
}

/* False if the row is malformed. */
bool parse_routine(const struct routine *routine, struct parsed_routine *ret);
