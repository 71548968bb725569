/* How a command failed. No stream can tell that, so `run` leaves a note beside those that it keeps. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

#define ENDING_SUFFIX ".failed"

/* `is_halt` if --halt made the command fail. */
bool ending_keep(const char *folder, int status, bool is_halt, GError **error);

/* Adds what the note at `path` says to `ending`, as the keys of a result. False if it is no such note. */
bool ending_read(const char *path, json_t *ending);
