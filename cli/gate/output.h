/* Where a report goes. A file is replaced atomically, through any symbolic link. A pipe, a device, or the file that
 * standard output or error already writes to is appended to instead, as replacing it would lose what it holds.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `pattern` with {rank}, {host} and {pid} filled in. */
char *output_expand(const char *pattern, GError **error);

/* Finds out now whether output_write() could work later. Leaves nothing behind. */
bool output_check(const char *path, GError **error);

/* Whether writing to `path` would replace the file `other`, which need not exist yet. */
bool output_replaces(const char *path, const char *other);

bool output_write(const char *path, const GString *content, GError **error);
