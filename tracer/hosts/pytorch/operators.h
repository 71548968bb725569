/* What the tracer works out once about each operator, from its schema and its descriptions. */
#pragma once

#include "core/support/hot_paths.h"
#include "tracer/hosts/pytorch/abi.h"
#include "tracer/hosts/pytorch/descriptions.h"
#include "tracer/record/definitions.h"

struct parameter {
    uint16_t use;
    uint16_t cpu_use;         /* added for operands in host memory */
    uint16_t conditional_use; /* added if the parameter number `condition` is true, or a tensor */
    uint8_t condition, condition_items;
};

/* Operators that tell the tracer something besides their operands. */
enum operator_role {
    ROLE_NONE,
    ROLE_PRECEDES_REASSIGNMENT, /* PyTorch calls it just before `tensor.data = other` */
    ROLE_HANDS_OVER_TANGENT,    /* its second argument or result is a forward-mode tangent */
};

struct torch_operator {
    uint64_t id;
    const char *schema, *arguments; /* what it was made from */
    unsigned traits;
    enum pattern pattern;
    size_t dim; /* the number of the integer parameter that places the pattern, or `parameter_count` */
    enum refinement refinement;
    size_t deciding; /* the number of the parameter that the refinement looks at, or `parameter_count` */
    bool keeps_math_bits;
    bool fills;
    bool works_in_column_major;
    enum operator_role role;
    enum blankness blankness;
    bool is_aten, is_custom, is_collective;
    unsigned stream_flags; /* enum stream_flag */
    bool is_ignored;
    bool returns_nothing_new; /* its result is the operand that it wrote in place */
    size_t parameter_count, result_count;
    struct parameter parameters[];
};

/* Defined in the stream, and never freed. NULL if there is no memory or the schema has too many arguments. */
const struct torch_operator *operator_of_schema(const char *schema);

/* Defines it under another id, with other traits. */
RARE void operator_define_as(const struct torch_operator *op, uint64_t id, unsigned traits);

/* A forked child must define it again. */
void operator_ensure_defined(const struct torch_operator *op);

/* The call's `dim`, counted from the front; 0 if the operator has none, and -1 if it is out of range. */
static inline int dim_of_call(const struct torch_operator *op, const struct ivalue *arguments, int rank)
{
    int64_t dim = op->dim < op->parameter_count ? arguments[op->dim].integer : 0;
    return dim < -rank || dim >= rank ? -1 : (int)(dim < 0 ? dim + rank : dim);
}
