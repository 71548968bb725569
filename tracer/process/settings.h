/* What the environment said when the process started. The program may change or clear it later. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct settings {
    bool enabled;
    bool live;
    char folder[PATH_MAX - NAME_MAX]; /* absolute, with room for a file name */
};

/* Hooks can run before constructors, so this reads the environment on first use. */
const struct settings *settings(void);

/* A trace folder is made when there is something to put in it. */
void settings_make_folder(void);
