/*
 * Source locations and call stacks, as a result holds them. Both are interned (intern.h). No text or pointer in them is
 * NULL: what is unknown is "", 0 or &location_none.
 */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "analyzer/result/intern.h"

/* A notebook cell has no file, and is called "<cell NUMBER>" after the number that its kernel gave it. */
#define CELL_PREFIX "<cell "

struct location {
    const char *file, *function;
    const char *module, *address; /* of native code without debug information */
    int64_t line;
    gboolean is_own;     /* the user's code, not a dependency's */
    gboolean is_changed; /* the file is no longer the one that ran */

    /* Set once the source has been quoted (reports/result/sources.h). */
    const char *source, *class_name;
    int64_t copies;                /* how many lines of the file have this text, if several do */
    int64_t first_line, last_line; /* of the statement, if it has several */

    const struct location *bare; /* see location_bare() */
};

/* A list from the innermost frame outwards, which ends in stack_none. Stacks share the callers that they have in
 * common. */
struct stack {
    const struct location *frame;
    const struct stack *caller;
    size_t depth;
};

/* Points `at` at the stack, and then at that of each caller. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): `at` is a name to declare
#define EACH_FRAME(at, innermost) for (const struct stack *at = (innermost); at->depth; at = at->caller)

extern const struct location location_none;
extern const struct stack stack_none;

/* Takes NULL for "". */
const struct location *location_intern(struct location location);

/* `frames` begins with the innermost. */
const struct stack *stack_intern(const struct location *const *frames, size_t depth);

/* The same pointer for all locations of one line in one function, whatever else is known about them. */
static inline const struct location *location_bare(const struct location *location)
{
    return location->bare ?: location;
}

/* Its file or, without one, its binary. */
static inline const char *location_path(const struct location *location)
{
    return *location->file ? location->file : location->module;
}

/* The alias graph is JSON from the start, and holds locations too. These give new references to shared objects. */
json_t *location_json(const struct location *location);
json_t *stack_json(const struct stack *stack);
const struct location *location_from_json(const json_t *json);
