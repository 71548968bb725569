/* The notes that are left about programs that ran without the tracer (tracer/process/untraceable.h). */
#pragma once

#include "analyzer/analysis.h"

struct obstacle {
    const char *cause, *advice;
};

/* `flags` is a set of enum untraced_flag. */
struct obstacle untraced_obstacle(unsigned flags);

/* Adds the note at `path` to what went unchecked. It is also copied to `keep_folder`, unless that is NULL. */
void untraced_add(struct analysis *analysis, const char *path, const char *keep_folder);
