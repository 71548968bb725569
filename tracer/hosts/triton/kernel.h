/*
 * What the tracer keeps of a compiled kernel: how it computes its addresses, read from its Triton IR.
 *
 * That text is in SSA form: each line makes values from earlier ones. A value is a number or a block of numbers. Only
 * integers and addresses are modelled. Anything else, such as what a load returns, is VALUE_UNKNOWN.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { KERNEL_MAX_RANK = 4, KERNEL_MAX_POINTERS = 64 };

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_CONSTANT,   /* `number` */
    VALUE_PARAMETER,  /* the one at `number` */
    VALUE_PROGRAM_ID, /* along the axis `number` */
    VALUE_PROGRAM_COUNT,
    VALUE_RANGE, /* counts up from `number` */
    VALUE_SAME,  /* a cast, or a splat */
    VALUE_BROADCAST,
    VALUE_EXPAND, /* has a new axis at `number` */
    VALUE_OFFSET, /* an address, plus a count of elements of `number` bytes */
    VALUE_SELECT,
    VALUE_COUNTER, /* start, end and step, of a loop inside `number` others */
    VALUE_CARRIED, /* at first, and after a round, of such a loop */
    VALUE_ADD,
    VALUE_SUBTRACT,
    VALUE_MULTIPLY,
    VALUE_DIVIDE,
    VALUE_REMAINDER,
    VALUE_MINIMUM,
    VALUE_MAXIMUM,
    VALUE_SHIFT_LEFT,
    VALUE_SHIFT_RIGHT,
    VALUE_AND,
    VALUE_OR,
    VALUE_XOR,
    VALUE_COMPARE, /* `number` is a set of enum outcome */
};

enum outcome { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4 };

/* The first two values of every kernel. */
enum { UNKNOWN_VALUE, TRUE_VALUE };

struct value {
    enum value_kind kind;
    int inputs[3];
    int64_t number;
    int rank;
    int32_t sizes[KERNEL_MAX_RANK];
    /* Sets of pointer parameters: those that it is derived from, and those whose data it is computed from. */
    uint64_t pointers, sources;
};

struct kernel_access {
    int address;
    int condition; /* that the line is reached */
    int mask;
    uint64_t sources; /* of the data that it stores */
    bool loads, stores;
};

struct kernel_parameter {
    char name[48];
    uint64_t pointer; /* its bit in the sets, or 0 */
};

struct kernel {
    int parameter_count, value_count, access_count;
    struct kernel_parameter *parameters;
    struct value *values;
    struct kernel_access *accesses;
    bool has_loops, has_reductions;
    bool has_unknown_stores; /* through an address that leads back to no parameter, or in code that is not read */
};

/* parser.c. NULL if the text has no kernel, or there is no memory. */
struct kernel *kernel_parse(const char *text);
void kernel_free(struct kernel *kernel);

/* Which round of its loops a kernel is in. */
enum { ROUND_FIRST = 0, ROUND_SECOND_OF_OUTER = 1 << 0, ROUND_SECOND_OF_INNER = 1 << 1, ROUND_LAST = -1 };

/* A point in the execution of one launch. */
struct kernel_point {
    const int64_t *arguments; /* for each parameter */
    const bool *are_known;
    int64_t grid[3];
    bool is_any; /* it stands for all points, so only what follows from the arguments is known */
    int64_t program[3];
    int round;
    int32_t lane[KERNEL_MAX_RANK]; /* the index within a block */
};

/* evaluator.c. False if the value is not known there. */
bool kernel_evaluate(const struct kernel *kernel, const struct kernel_point *point, int value, int64_t *ret);
