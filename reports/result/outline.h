/* Which lines of a source file form one statement, and which Python class they lie in.
 *
 * It follows brackets, strings and comments, and parses nothing. Files of the C family end a statement at `;`, `{` and
 * `}`; all others are read as Python.
 */
#pragma once

#include <glib.h>

struct outline_line {
    int first, last;   /* the statement, with the comment lines directly above it; numbered from 1 */
    const char *owner; /* "Outer.Inner", interned; NULL outside classes */
};

/* An outline_line for each of `lines`. */
GArray *outline_of(const char *file, const GPtrArray *lines);
