/* What the user's source text proves, where the trace cannot. Without that text, nothing is proved. */
#pragma once

#include "analyzer/model/model.h"

/* Whether `second` is the very next statement of the block of `first`, so that neither runs without the other. */
bool statements_are_consecutive(struct site *first, struct site *second);

enum variable_fate {
    VARIABLE_IS_UNKNOWN,
    /* Its function mentions it only at the start of statements that assign to it or to its items. */
    VARIABLE_IS_ONLY_WRITTEN,
    /* A statement after the write uses it, whether or not that ran. */
    VARIABLE_IS_USED,
};

/* Of the Python variable to which the line at `origin` gives the operation's result or its rows, and `write` writes. */
enum variable_fate variable_fate(const struct moment *origin, struct site *write);
