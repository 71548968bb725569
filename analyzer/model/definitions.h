/*
 * Frames or stacks by their id in the trace. A program that recurses, or compiles code in a loop, has no end of ids. So
 * the tracer now and then forgets what it has defined and begins a generation, and only the last two are kept here.
 */
#pragma once

#include "trace/id_table.h"

/* A zeroed one is empty. */
struct definitions {
    struct id_table current, previous;
    bool has_forgotten;
};

/* NULL if there is none. */
static inline void *definitions_find(struct definitions *definitions, uint64_t id)
{
    void *found = id_table_find(&definitions->current, id);
    if (G_UNLIKELY(!found) && (found = id_table_find(&definitions->previous, id)))
        id_table_set(&definitions->current, id, found);
    return found;
}

static inline void definitions_clear(struct definitions *definitions)
{
    id_table_clear(&definitions->current, NULL);
    id_table_clear(&definitions->previous, NULL);
}

static inline void definitions_begin_generation(struct definitions *definitions)
{
    bool has_forgotten = definitions->has_forgotten || id_table_count(&definitions->previous);
    id_table_clear(&definitions->previous, NULL);
    *definitions = (struct definitions){.previous = definitions->current, has_forgotten};
}
