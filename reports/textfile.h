/* Files as people save them: with or without a byte order mark, and with any line ending. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum { TEXTFILE_MAX_BYTES = 32 << 20 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Positioned after any byte order mark. */
FILE *textfile_open(const char *path, GError **error);

/* Line 1 at index 0, as valid UTF-8 without its ending. */
GPtrArray *textfile_lines(const char *path, GError **error);
GPtrArray *textfile_split(const char *bytes, gssize length);

/*
 * Hands each line that is neither blank nor a # comment to `parse`, trimmed. The first error stops it, and gets the
 * file's name and the line number put before it.
 */
typedef bool textfile_parser(const char *line, int number, void *context, GError **error);
bool textfile_parse(const char *path, textfile_parser *parse, void *context, GError **error);
