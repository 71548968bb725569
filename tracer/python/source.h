/* Pins down a source file while the program runs, so that a report can tell if it has changed since. */
#pragma once

#include <limits.h>
#include <stdint.h>

/* Makes a relative `path` absolute, in place. Returns the XXH3 of the file, or 0 if it is none. May change errno. */
uint64_t identify_source(char path[PATH_MAX]);
