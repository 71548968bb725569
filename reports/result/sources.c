#include "reports/result/sources.h"

#include "reports/gate/fingerprint.h"
#include "reports/gate/ignores.h"
#include "reports/result/outline.h"
#include "reports/textfile.h"

#include <inttypes.h>

enum { LINE_MAX_CHARACTERS = 2000 };

struct quoter {
    const char *root;
    GHashTable *files;    /* name -> GPtrArray of lines, empty if it cannot be read */
    GHashTable *outlines; /* name -> GArray, for the files of findings */
    json_t *result;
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

json_t *sources_find(const json_t *result, const json_t *location, int distance)
{
    const json_t *quoted = json_object_get(json_object_get(result, "sources"), text_of(location, "file"));
    if (!quoted || flag_of(location, "changed"))
        return NULL;
    return json_object_get(quoted, line_key(number_of(location, "line") + distance).text);
}

const char *sources_line(const json_t *result, const json_t *location, int distance)
{
    return json_string_value(sources_find(result, location, distance)) ?: "";
}

void sources_add_line(json_t *result, const json_t *location, int distance, const char *text)
{
    json_t *quoted =
        member_ensure(member_ensure(result, "sources", json_object), text_of(location, "file"), json_object);
    struct line_key name = line_key(number_of(location, "line") + distance);
    if (!json_object_get(quoted, name.text))
        json_object_set_new(quoted, name.text, line_value(text));
}

/* Quotes the lines round `location`, or only those that `wanted` picks. False if the location's own is missing. */
static bool quote_lines(struct quoter *quoter, const json_t *location, int above, int below,
                        bool (*wanted)(const char *))
{
    const char *file = text_of(location, "file");
    int64_t line = number_of(location, "line");
    if (!*file || line < 1 || flag_of(location, "changed"))
        return false;
    const GPtrArray *lines = lines_of(quoter, file);
    if (line > lines->len)
        return false;
    for (int64_t near = MAX(line - above, 1); near <= MIN(line + below, lines->len); near++) {
        if (!wanted || wanted(lines->pdata[near - 1]))
            sources_add_line(quoter->result, location, (int)(near - line), lines->pdata[near - 1]);
    }
    return true;
}

static void quote_location(struct quoter *quoter, json_t *owner, const char *key, int context)
{
    json_t *location = json_object_get(owner, key);
    if (!quote_lines(quoter, location, context, context, NULL))
        return;
    /* The frame is shared with stacks, which carry no source. */
    json_t *copy = json_copy(location);
    json_object_set(copy, "source", sources_find(quoter->result, location, 0));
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

static void describe_statement(struct quoter *quoter, json_t *location)
{
    const char *file = text_of(location, "file");
    if (!g_hash_table_contains(quoter->outlines, file))
        g_hash_table_insert(quoter->outlines, g_strdup(file), outline_of(file, lines_of(quoter, file)));
    const GArray *outline = g_hash_table_lookup(quoter->outlines, file);
    int line = (int)number_of(location, "line");
    struct outline_line place = g_array_index(outline, struct outline_line, line - 1);
    if (place.first < place.last)
        json_object_set_new(location, "statement", json_pack("{si si}", "first", place.first, "last", place.last));
    if (place.owner)
        json_object_set_new(location, "class", json_string(place.owner));
    quote_lines(quoter, location, line - place.first + CONTEXT_LINES, place.last - line + CONTEXT_LINES,
                ignores_attempted_in);
}

static void quote_finding(struct quoter *quoter, json_t *finding)
{
    json_t *location = json_object_get(finding, "location");
    if (json_object_get(location, "source") &&
        number_of(location, "line") <= lines_of(quoter, text_of(location, "file"))->len) {
        count_copies(quoter, location);
        describe_statement(quoter, location);
    }
    quote_each(quoter, finding, "views", "made_at", 0);
    quote_each(quoter, finding, "storages", "made_at", 0);
    quote_each(quoter, finding, "story", "location", CONTEXT_LINES);
    FOR_EACH(frame, json_object_get(finding, "stack")) {
        if (flag_of(frame, "own"))
            quote_lines(quoter, frame, 1, 0, ignores_attempted_in);
    }
}

void sources_quote(json_t *result, const char *root)
{
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    json_object_set_new(result, "root", text_from_bytes(root));
    json_auto_t *copies = json_object();
    g_autoptr(GHashTable) outlines =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    member_ensure(result, "sources", json_object);
    struct quoter quoter = {root, files, outlines, result, copies};

    quote_each(&quoter, result, "findings", "location", CONTEXT_LINES);
    quote_each(&quoter, result, "unchecked", "location", 0);
    FOR_EACH(finding, json_object_get(result, "findings")) {
        quote_finding(&quoter, finding);
    }
    FOR_EACH(storage, json_object_get(json_object_get(result, "graph"), "storages")) {
        quote_location(&quoter, storage, "made_at", 0);
        FOR_EACH(view, json_object_get(storage, "views")) {
            quote_location(&quoter, view, "made_at", 0);
            quote_each(&quoter, view, "writes", "location", 0);
        }
    }
}
