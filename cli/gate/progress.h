/* A line of progress on standard error. It shows only on a terminal, and only once the work has lasted a moment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether standard error is a terminal that understands escape sequences. */
bool stderr_is_terminal(void);

/* `activity`, such as "reading results", must last until progress_end(). */
void progress_begin(const char *activity);
void progress_update(uint64_t done, uint64_t total);
void progress_end(void);
