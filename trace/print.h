/* Prints a trace for people. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Prints one process's file as far as it can be read. False if that is not to its end. */
bool trace_print(const char *path, FILE *out, GError **error);
