/* What the user's source text proves about a variable, where the trace cannot. */
#pragma once

#include "analyzer/model.h"

/*
 * True only if the line at `origin` gives a plain variable the operation's result or its rows, and its function
 * mentions that variable nowhere else but at the start of statements that assign to it or to its items, `write` among
 * them.
 */
bool variable_is_only_written(const struct moment *origin, struct site *write);
