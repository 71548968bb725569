/*
 * Turns changed bytes into uses. Where operands overlap, one write changes several of them. The one that counts as
 * written is then the one that covers all the changes, and the others count as read from bytes that were overwritten.
 */
#pragma once

#include "tracer/hosts/compiled/call.h"

/* Sets the use of each operand. */
void attribute_changes(struct compiled_call *call);

/* Whether each element that both have has the same index in both, as in `f(a, out=a)` and `f(a[:n], out=a)`. */
bool have_same_mapping(struct ss_layout a, struct ss_layout b);
