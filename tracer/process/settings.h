/* What the environment said when the process started. The program may change or clear it later. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct settings {
    bool enabled;
    bool live;
    bool debugs;
    char folder[PATH_MAX - NAME_MAX]; /* absolute, with room for a file name */
};

/* Hooks can run before constructors, so this reads the environment on first use. */
const struct settings *settings(void);

/* A trace folder is made when there is something to put in it. */
void settings_make_folder(void);

/* Prints a line on standard error, if STRIDESCOPE_DEBUG is set. */
#define debug(...) (settings()->debugs ? debug_print(__VA_ARGS__) : (void)0)
__attribute__((format(printf, 1, 2), cold)) void debug_print(const char *format, ...);
