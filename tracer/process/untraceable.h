/*
 * Programs that the loader will not put the tracer into. They are recognised just before they start, and leave a note
 * beside the streams. This runs between vfork and exec, so it allocates nothing. It may change errno.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct untraceable {
    unsigned flags; /* enum untraced_flag */
    char path[PATH_MAX];
};

/* `folder_fd` and `name` are as for execveat(). True if that program can run, but not with the tracer. */
bool untraceable_examine(int folder_fd, const char *name, bool searches_path, struct untraceable *ret);

void untraceable_note(const struct untraceable *program, const char *folder);
