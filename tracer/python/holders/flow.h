/* Questions about how values flow between the variables of one function, answered from its bytecode. */
#pragma once

#include "tracer/python/holders/bytecode.h"

/* The nearest assignment to a variable before an instruction, or NULL. */
const struct expression *flow_definition(const struct function *function, const PyObject *name, int before);

/* Whether the program can get from one instruction to another without assigning to the variable. */
bool flow_keeps(const struct function *function, const PyObject *name, int from, int to);

/* Whether the instruction is in a loop in which the variable is never assigned. */
bool flow_is_loop_invariant(const struct function *function, const PyObject *name, int instruction);

/* Whether the instruction's value is thrown away. */
bool flow_discards(const struct function *function, int instruction);

/* Whether the instruction is in the condition of an `assert`, or of an `if` that raises. */
bool flow_asserts(const struct function *function, int instruction);

/* Fills `assignments` with those that take the instruction's value, or one made from it. Returns their number. */
int flow_assignments(const struct function *function, int instruction, const struct expression **assignments, int room);

/* Whether the function assigns to any attribute of its first parameter, or to an item of one. */
bool flow_changes_self(const struct function *function);

/* The variable at the start of a path such as `a.b[i]`, or NULL if the expression is no such path. */
const struct expression *expression_root(const struct expression *expression);

/* Whether both are written alike, or `prefix` is written like the start of `path`. */
bool expression_begins_with(const struct expression *path, const struct expression *prefix);

static inline bool expression_covers(const struct expression *expression, int instruction)
{
    return expression && expression->first <= instruction && instruction <= expression->last;
}
