/* Which files are the user's own, and what they are called in a result. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct project {
    const char *root; /* absolute, links resolved; files below it are named relative to it */
    /* NULL-terminated lists of folders or globs, absolute or relative to the root; either list may be NULL. */
    char **own_paths;       /* the user's code, even where it looks installed */
    char **framework_paths; /* not the user's code, such as a vendored library; wins over own_paths */
    int64_t traced_at; /* when the run began, in nanoseconds since 1970: files may have changed since. 0 if unknown */
};

/* The name of `file` in results: relative to the root if it lies below it. Interned with g_intern_string(). */
const char *project_file_name(const struct project *project, const char *file);

bool project_owns(const struct project *project, const char *file);
