#include "reports/sources.h"

#include "reports/fingerprint.h"
#include "reports/textfile.h"

#include <inttypes.h>

enum { CONTEXT_LINES = 3, LINE_MAX_CHARACTERS = 2000 };

struct quoter {
    const char *root;
    GHashTable *files; /* name -> GPtrArray of lines, empty if it cannot be read */
    json_t *sources;
    json_t *copies; /* name -> text without white space -> how many lines have it */
};

struct line_key {
    char text[24];
};

static struct line_key line_key(int64_t line)
{
    struct line_key key;
    g_snprintf(key.text, sizeof key.text, "%" PRId64, line);
    return key;
}

static GPtrArray *lines_of(struct quoter *quoter, const char *file)
{
    GPtrArray *lines = g_hash_table_lookup(quoter->files, file);
    if (lines)
        return lines;
    g_autofree char *path = g_path_is_absolute(file) ? g_strdup(file) : g_build_filename(quoter->root, file, NULL);
    /* A script that was piped in must not be waited for again. */
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        lines = textfile_lines(path, NULL);
    lines = lines ? lines : g_ptr_array_new();
    g_hash_table_insert(quoter->files, g_strdup(file), lines);
    return lines;
}

static json_t *line_value(const char *line)
{
    if (g_utf8_strlen(line, -1) <= LINE_MAX_CHARACTERS)
        return json_string_nocheck(line);
    return json_stringn_nocheck(line, g_utf8_offset_to_pointer(line, LINE_MAX_CHARACTERS) - line);
}

static void quote_location(struct quoter *quoter, json_t *owner, const char *key, int context)
{
    json_t *location = json_object_get(owner, key);
    const char *file = text_of(location, "file");
    int64_t line = number_of(location, "line");
    if (!*file || line < 1 || flag_of(location, "changed"))
        return;
    GPtrArray *lines = lines_of(quoter, file);
    if (line > lines->len)
        return;

    json_t *quoted = member_ensure(quoter->sources, file, json_object);
    for (int64_t near = MAX(line - context, 1); near <= MIN(line + context, lines->len); near++) {
        struct line_key name = line_key(near);
        if (!json_object_get(quoted, name.text))
            json_object_set_new(quoted, name.text, line_value(lines->pdata[near - 1]));
    }
    /* The frame is shared with stacks, which carry no source. */
    json_t *copy = json_copy(location);
    json_object_set(copy, "source", json_object_get(quoted, line_key(line).text));
    json_object_set_new(owner, key, copy);
}

static void quote_each(struct quoter *quoter, const json_t *owner, const char *list, const char *key, int context)
{
    FOR_EACH(item, json_object_get(owner, list)) {
        quote_location(quoter, item, key, context);
    }
}

static int64_t tally(json_t *counts, const char *line, int amount)
{
    g_autoptr(GString) key = g_string_new(NULL);
    fingerprint_append_source(key, line);
    count_add(counts, key->str, amount);
    return number_of(counts, key->str);
}

static void count_copies(struct quoter *quoter, json_t *location)
{
    if (!json_object_get(location, "source"))
        return;
    const char *file = text_of(location, "file");
    json_t *counts = member_ensure(quoter->copies, file, json_object);
    if (json_object_size(counts) == 0) {
        const GPtrArray *lines = lines_of(quoter, file);
        for (size_t i = 0; i < lines->len; i++)
            tally(counts, lines->pdata[i], 1);
    }
    int64_t copies = tally(counts, text_of(location, "source"), 0);
    if (copies > 1)
        json_object_set_new(location, "copies", json_integer(copies));
}

void sources_quote(json_t *result, const char *root)
{
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    json_object_set_new(result, "root", text_from_bytes(root));
    json_auto_t *copies = json_object();
    struct quoter quoter = {root, files, member_ensure(result, "sources", json_object), copies};

    quote_each(&quoter, result, "findings", "location", CONTEXT_LINES);
    quote_each(&quoter, result, "unchecked", "location", 0);
    FOR_EACH(finding, json_object_get(result, "findings")) {
        count_copies(&quoter, json_object_get(finding, "location"));
        quote_each(&quoter, finding, "views", "made_at", 0);
        quote_each(&quoter, finding, "storages", "made_at", 0);
        quote_each(&quoter, finding, "story", "location", CONTEXT_LINES);
    }
    FOR_EACH(storage, json_object_get(json_object_get(result, "graph"), "storages")) {
        quote_location(&quoter, storage, "made_at", 0);
        FOR_EACH(view, json_object_get(storage, "views")) {
            quote_location(&quoter, view, "made_at", 0);
            quote_each(&quoter, view, "writes", "location", 0);
        }
    }
}

const char *sources_line(const json_t *result, const json_t *location, int distance)
{
    const json_t *quoted = json_object_get(json_object_get(result, "sources"), text_of(location, "file"));
    return flag_of(location, "changed") ? "" : text_of(quoted, line_key(number_of(location, "line") + distance).text);
}
