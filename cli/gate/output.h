/* Where a report goes. A file is replaced atomically, through any symbolic link. A pipe, a device, or the file that
 * standard output or error already writes to is appended to instead, as replacing it would lose what it holds.
 */
#pragma once

#include <stdio.h>

#include "analyzer/result/result.h"

/* `pattern` with {rank}, {host} and {pid} filled in. */
char *output_expand(const char *pattern, GError **error);

/* Finds out now whether output_write() could work later. Leaves nothing behind. */
bool output_check(const char *path, GError **error);

/* Whether writing to `path` would replace the file `other`, which need not exist yet. */
bool output_replaces(const char *path, const char *other);

/* To standard output. */
bool output_print(const char *text, GError **error);

typedef void output_writer(FILE *out, const struct result *result);
bool output_write(const char *path, output_writer *write, const struct result *result, GError **error);
