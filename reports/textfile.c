#include "reports/textfile.h"

#include "trace/error.h"

#include <errno.h>
#include <stdio.h>

FILE *textfile_open(const char *path, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    int first = file ? getc(file) : EOF;
    if (!file || ferror(file)) {
        fail(error, ERROR_BAD_INPUT, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    if (first == 0xff || first == 0xfe) {
        fail(error, ERROR_BAD_INPUT, "%s is UTF-16; save it as UTF-8", path);
        return NULL;
    }
    /* Whatever else begins with this byte is not valid in any of our formats either. */
    if (first != 0xef || getc(file) != 0xbb || getc(file) != 0xbf)
        ungetc(first, file);
    return g_steal_pointer(&file);
}

GPtrArray *textfile_lines(const char *path, GError **error)
{
    g_autoptr(FILE) file = textfile_open(path, error);
    if (!file)
        return NULL;
    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[1 << 16];
    while (!feof(file) && !ferror(file) && bytes->len <= TEXTFILE_MAX_BYTES)
        g_string_append_len(bytes, block, (gssize)fread(block, 1, sizeof block, file));
    if (ferror(file))
        fail(error, ERROR_BAD_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    else if (bytes->len > TEXTFILE_MAX_BYTES)
        fail(error, ERROR_BAD_INPUT, "%s is larger than the limit of %d MiB", path, TEXTFILE_MAX_BYTES >> 20);
    else
        return textfile_split(bytes->str, (gssize)bytes->len);
    return NULL;
}

GPtrArray *textfile_split(const char *bytes, gssize length)
{
    g_autofree char *text = g_utf8_make_valid(bytes, length);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (const char *line = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0); *line;) {
        size_t width = strcspn(line, "\r\n");
        g_ptr_array_add(lines, g_strndup(line, width));
        line += width;
        line += *line == '\r';
        line += *line == '\n';
    }
    return lines;
}

bool textfile_parse(const char *path, textfile_parser *parse, void *context, GError **error)
{
    g_autoptr(GPtrArray) lines = textfile_lines(path, error);
    if (!lines)
        return false;
    for (int number = 1; number <= (int)lines->len; number++) {
        const char *line = g_strstrip(lines->pdata[number - 1]);
        if (*line && *line != '#' && !parse(line, number, context, error)) {
            g_prefix_error(error, "%s:%d: ", path, number);
            return false;
        }
    }
    return true;
}
