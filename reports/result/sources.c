#include "reports/result/sources.h"

#include <inttypes.h>

#include "reports/gate/ignores.h"
#include "reports/result/outline.h"
#include "reports/textfile.h"

enum { LINE_MAX_CHARACTERS = 2000 };

struct source_file {
    GPtrArray *lines; /* empty if it cannot be read */
    /* Only for the files of findings. */
    GArray *outline;
    GHashTable *copies; /* text without white space -> how many lines have it */
};

struct quoter {
    const char *root;
    GHashTable *texts;
    json_t *sources;
    GHashTable *files; /* interned name -> struct source_file */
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

json_t *sources_find(const json_t *sources, const struct location *location, int distance)
{
    const json_t *quoted = location->is_changed ? NULL : json_object_get(sources, location->file);
    return quoted ? json_object_get(quoted, line_key(location->line + distance).text) : NULL;
}

const char *sources_line(const json_t *sources, const struct location *location, int distance)
{
    return json_string_value(sources_find(sources, location, distance)) ?: "";
}

void sources_add_line(json_t *sources, const struct location *location, int distance, const char *text)
{
    json_t *quoted = member_ensure(sources, location->file, json_object);
    struct line_key name = line_key(location->line + distance);
    if (json_object_get(quoted, name.text))
        return;
    const char *end = g_utf8_offset_to_pointer(text, MIN(g_utf8_strlen(text, -1), LINE_MAX_CHARACTERS));
    json_object_set_new(quoted, name.text, json_stringn_nocheck(text, end - text));
}

void sources_merge(json_t *sources, json_t *more)
{
    const char *file;
    json_t *lines;
    json_object_foreach(more, file, lines) {
        json_object_update_missing(member_ensure(sources, file, json_object), lines);
    }
}

void sources_append_squeezed(GString *text, const char *line)
{
    for (; *line; line++) {
        if (!g_ascii_isspace(*line))
            g_string_append_c(text, *line);
    }
    g_string_append_c(text, '\n');
}

static void free_file(void *value)
{
    struct source_file *file = value;
    g_ptr_array_unref(file->lines);
    g_clear_pointer(&file->outline, g_array_unref);
    g_clear_pointer(&file->copies, g_hash_table_unref);
    g_free(file);
}

Quoter *quoter_create(const char *root, GHashTable *texts, json_t *sources)
{
    Quoter quoter = {root, g_hash_table_ref(texts), json_incref(sources),
                     g_hash_table_new_full(NULL, NULL, NULL, free_file)};
    return g_memdup2(&quoter, sizeof quoter);
}

void quoter_destroy(Quoter *quoter)
{
    g_hash_table_unref(quoter->texts);
    json_decref(quoter->sources);
    g_hash_table_unref(quoter->files);
    g_free(quoter);
}

static struct source_file *file_named(Quoter *quoter, const char *name)
{
    struct source_file *file = g_hash_table_lookup(quoter->files, name);
    if (file)
        return file;
    g_hash_table_insert(quoter->files, (char *)name, file = g_new0(struct source_file, 1));
    const char *text = g_hash_table_lookup(quoter->texts, name);
    g_autofree char *path = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(quoter->root, name, NULL);
    /* A script that was piped in must not be waited for again. */
    if (!text && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        file->lines = textfile_lines(path, NULL);
    if (!file->lines)
        file->lines = textfile_split(text ?: "", -1);
    return file;
}

/* Quotes the lines around `location`, or only those that `wanted` picks. False if the location's own is missing. */
static bool quote_lines(Quoter *quoter, const struct location *location, int64_t above, int64_t below,
                        bool (*wanted)(const char *))
{
    int64_t line = location->line;
    if (!*location->file || line < 1 || location->is_changed)
        return false;
    const GPtrArray *lines = file_named(quoter, location->file)->lines;
    if (line > lines->len)
        return false;
    for (int64_t near = MAX(line - above, 1); near <= MIN(line + below, lines->len); near++) {
        if (!wanted || wanted(lines->pdata[near - 1]))
            sources_add_line(quoter->sources, location, (int)(near - line), lines->pdata[near - 1]);
    }
    return true;
}

static void quote_location(Quoter *quoter, const struct location **location, int context)
{
    if (!quote_lines(quoter, *location, context, context, NULL))
        return;
    struct location quoted = **location;
    quoted.source = sources_line(quoter->sources, *location, 0);
    *location = location_intern(quoted);
}

static guint count_copies(GHashTable *copies, const char *line, guint more)
{
    GString *key = g_string_new(NULL);
    sources_append_squeezed(key, line);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(copies, key->str)) + more;
    g_hash_table_insert(copies, g_string_free(key, false), GUINT_TO_POINTER(count));
    return count;
}

/* With what baselines, suppressions and ignore comments need to know of it. */
static void quote_statement(Quoter *quoter, const struct location **location)
{
    if (!quote_lines(quoter, *location, CONTEXT_LINES, CONTEXT_LINES, NULL))
        return;
    struct location quoted = **location;
    struct source_file *file = file_named(quoter, quoted.file);
    if (!file->outline) {
        file->outline = outline_of(quoted.file, file->lines);
        file->copies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (size_t i = 0; i < file->lines->len; i++)
            count_copies(file->copies, file->lines->pdata[i], 1);
    }
    struct outline_line statement = g_array_index(file->outline, struct outline_line, quoted.line - 1);
    quoted.source = sources_line(quoter->sources, *location, 0);
    guint copies = count_copies(file->copies, quoted.source, 0);
    quoted.copies = copies > 1 ? copies : 0;
    quoted.class_name = statement.owner;
    if (statement.first < statement.last) {
        quoted.first_line = statement.first;
        quoted.last_line = statement.last;
    }
    *location = location_intern(quoted);
    quote_lines(quoter, *location, quoted.line - statement.first + CONTEXT_LINES,
                statement.last - quoted.line + CONTEXT_LINES, ignores_attempted_in);
}

void quoter_quote(Quoter *quoter, struct finding *finding)
{
    quote_statement(quoter, &finding->id.location);
    quote_statement(quoter, &finding->id.inside);
    quote_location(quoter, &finding->id.victim, 0);
    EACH(struct finding_view, view, finding->views) {
        quote_location(quoter, &view->origin.location, 0);
    }
    EACH(struct finding_storage, storage, finding->storages) {
        quote_location(quoter, &storage->origin.location, 0);
    }
    EACH(struct story_step, step, finding->story) {
        quote_location(quoter, &step->location, CONTEXT_LINES);
    }
    EACH_FRAME(at, finding->stack) {
        if (at->frame->is_own)
            quote_lines(quoter, at->frame, 1, 0, ignores_attempted_in);
    }
}

static void quote_in_graph(Quoter *quoter, json_t *owner, const char *key)
{
    const struct location *location = location_from_json(json_object_get(owner, key));
    quote_location(quoter, &location, 0);
    if (*location->source)
        json_object_set_new(owner, key, location_json(location));
}

void sources_quote(struct result *result, const char *root)
{
    json_object_set_new(result->document, "root", text_from_bytes(root));
    g_autoptr(Quoter) quoter =
        quoter_create(root, result->texts, member_ensure(result->document, "sources", json_object));
    g_autoptr(GPtrArray) entries = result_entries(result);
    EACH_FINDING(entry, entries) {
        quoter_quote(quoter, entry);
    }
    FOR_EACH(storage, json_object_get(json_object_get(result->document, "graph"), "storages")) {
        quote_in_graph(quoter, storage, "made_at");
        FOR_EACH(view, json_object_get(storage, "views")) {
            quote_in_graph(quoter, view, "made_at");
            FOR_EACH(write, json_object_get(view, "writes")) {
                quote_in_graph(quoter, write, "location");
            }
        }
    }
}
