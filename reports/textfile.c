#include "reports/textfile.h"

#include "reports/failure.h"

#include <errno.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

GString *textfile_read(const char *path, size_t limit, GError **error)
{
    g_autoptr(FILE) file = fopen(path, "re");
    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[1 << 16];
    while (file && !feof(file) && !ferror(file) && bytes->len <= limit)
        g_string_append_len(bytes, block, (gssize)fread(block, 1, sizeof block, file));
    if (g_str_has_prefix(bytes->str, "\xef\xbb\xbf"))
        g_string_erase(bytes, 0, 3);

    if (!file || ferror(file))
        fail(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    else if (bytes->len > limit)
        fail(error, STATUS_BAD_INPUT, "%s is larger than the limit of %zu MiB", path, limit >> 20);
    else if (g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff"))
        fail(error, STATUS_BAD_INPUT, "%s is UTF-16; save it as UTF-8", path);
    else
        return g_steal_pointer(&bytes);
    return NULL;
}

GPtrArray *textfile_lines(const char *path, GError **error)
{
    g_autoptr(GString) bytes = textfile_read(path, TEXTFILE_MAX_BYTES, error);
    if (!bytes)
        return NULL;
    g_autofree char *text = g_utf8_make_valid(bytes->str, (gssize)bytes->len);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (const char *line = text; *line;) {
        size_t length = strcspn(line, "\r\n");
        g_ptr_array_add(lines, g_strndup(line, length));
        line += length;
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
