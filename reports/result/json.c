#include "reports/result/json.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>

#include "reports/result/schema.h"
#include "reports/result/sources.h"
#include "reports/textfile.h"
#include "trace/command.h"
#include "trace/error.h"

/* For one finding, or one other top-level value. The number of findings has no limit. */
enum { VALUE_MAX_BYTES = 256 << 20 };

json_t *members_of(const json_t *object, const char *const *keys)
{
    json_t *members = json_object();
    for (; *keys; keys++)
        json_object_set(members, *keys, json_object_get(object, *keys));
    return members;
}

static int put_piece(const char *bytes, size_t size, void *out)
{
    fwrite_unlocked(bytes, 1, size, out);
    return 0;
}

void json_put(FILE *out, const char *before, const json_t *value)
{
    fputs(before, out);
    json_dump_callback(value, put_piece, out, JSON_COMPACT | JSON_ENCODE_ANY);
}

/* A line for each process and finding keeps diffs readable, at half the size of indenting. */
void json_write(FILE *out, const json_t *document, const GPtrArray *entries,
                json_t *(*convert)(const struct finding *, const void *context), const void *context)
{
    const char *key, *separator = "{\n";
    json_t *value;
    json_object_foreach((json_t *)document, key, value) {
        json_auto_t *name = json_string(key);
        json_put(out, separator, name);
        separator = ",\n";
        if (!json_is_object(json_array_get(value, 0))) {
            json_put(out, ": ", value);
            continue;
        }
        FOR_EACH(item, value) {
            json_put(out, item_index ? ",\n  " : ": [\n  ", item);
        }
        fputs("\n]", out);
    }
    for (int is_unchecked = 0; is_unchecked < 2; is_unchecked++) {
        fprintf(out, ",\n\"%s\": [", is_unchecked ? "unchecked" : "findings");
        size_t written = 0;
        EACH_FINDING(entry, entries) {
            json_auto_t *json = finding_is_unchecked(entry) == is_unchecked ? convert(entry, context) : NULL;
            if (json)
                json_put(out, written++ ? ",\n  " : "\n  ", json);
        }
        fputs(written ? "\n]" : "]", out);
    }
    fputs("\n}\n", out);
}

static json_t *whole_finding(const struct finding *finding, const void *context G_GNUC_UNUSED)
{
    return finding_to_json(finding);
}

void json_render(FILE *out, const struct result *result)
{
    g_autoptr(GPtrArray) entries = result_entries(result);
    json_write(out, result->document, entries, whole_finding, NULL);
}

/* Cuts the file into the values of its top level and of its lists of findings, which Jansson parses. */
struct reader {
    const char *path;
    FILE *file;
    int next, line;
    GString *text;
    json_t *context_lines; /* those of a baseline, as sources */
    GError **error;
};

static void advance(struct reader *reader)
{
    reader->line += reader->next == '\n';
    reader->next = getc_unlocked(reader->file);
}

/* Steps over white space, and over `character` if it comes next. */
static bool take(struct reader *reader, int character)
{
    while (reader->next != EOF && g_ascii_isspace(reader->next))
        advance(reader);
    if (reader->next != character)
        return false;
    advance(reader);
    return true;
}

static bool refuse_syntax(const struct reader *reader, int line, const char *cause)
{
    if (ferror(reader->file))
        return fail(reader->error, ERROR_BAD_INPUT, "cannot read %s: %s", reader->path, g_strerror(errno));
    return fail(reader->error, ERROR_BAD_INPUT, "%s:%d: not a JSON result, or one cut short: %s", reader->path, line,
                cause);
}

static bool expect(struct reader *reader, int character, const char *cause)
{
    return take(reader, character) || refuse_syntax(reader, reader->line, cause);
}

static json_t *read_value(struct reader *reader)
{
    int first_line = reader->line;
    bool in_string = false, is_escaped = false;
    g_string_truncate(reader->text, 0);
    for (size_t depth = 0; reader->next > 0 && reader->text->len <= VALUE_MAX_BYTES; advance(reader)) {
        char character = (char)reader->next;
        bool closes = character == '}' || character == ']';
        if (in_string) {
            in_string = is_escaped || character != '"';
            is_escaped = !is_escaped && character == '\\';
        } else if (!depth && (closes || character == ',' || character == ':')) {
            break;
        } else {
            in_string = character == '"';
            depth += (character == '{' || character == '[') - closes;
        }
        g_string_append_c(reader->text, character);
    }
    if (reader->text->len > VALUE_MAX_BYTES) {
        fail(reader->error, ERROR_BAD_INPUT, "%s:%d: a value is larger than the limit of %d MiB", reader->path,
             first_line, VALUE_MAX_BYTES >> 20);
        return NULL;
    }
    json_error_t syntax;
    json_t *value = json_loadb(reader->text->str, reader->text->len, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &syntax);
    if (!value)
        refuse_syntax(reader, first_line + syntax.line - 1, syntax.text);
    return value;
}

/* Puts the file's name before the error that a check has set. */
static bool refuse_content(const struct reader *reader)
{
    g_prefix_error(reader->error, "%s: not a valid result: ", reader->path);
    return false;
}

static bool check_layouts(const json_t *owner, GError **error)
{
    FOR_EACH(view, json_object_get(owner, "views")) {
        if (length_of(view, "sizes") != length_of(view, "strides"))
            return fail(error, ERROR_BAD_INPUT, " has a view with %zu sizes but %zu strides", length_of(view, "sizes"),
                        length_of(view, "strides"));
    }
    return true;
}

static bool check_indices(const json_t *items, const char *key, size_t count, GError **error)
{
    FOR_EACH(item, items) {
        if (json_object_get(item, key) && (size_t)number_of(item, key) >= count)
            return fail(error, ERROR_BAD_INPUT, " refers to its %s %" PRId64 " but has only %zu", key,
                        number_of(item, key), count);
    }
    return true;
}

/* Also what a JSON Schema cannot say. */
static bool check_entry(const json_t *entry, bool is_unchecked, GError **error)
{
    const json_t *elements = json_object_get(json_object_get(entry, "witness"), "elements");
    return schema_check(entry, is_unchecked ? "unchecked" : "finding", error) && check_layouts(entry, error) &&
           check_indices(json_object_get(entry, "views"), "storage", length_of(entry, "storages"), error) &&
           check_indices(elements, "view", length_of(entry, "views"), error);
}

/* Entries are not folded: those of a baseline have too little left to tell them apart. */
static bool read_entries(struct reader *reader, struct result *result, const char *key)
{
    bool is_unchecked = g_str_equal(key, "unchecked");
    GPtrArray *list = is_unchecked ? result->unchecked : result->findings;
    if (take(reader, ']'))
        return true;
    do {
        json_auto_t *json = read_value(reader);
        if (!json)
            return false;
        if (!check_entry(json, is_unchecked, reader->error)) {
            g_prefix_error(reader->error, ".%s[%u]", key, list->len);
            return refuse_content(reader);
        }
        struct finding *entry = finding_from_json(json, is_unchecked);
        g_ptr_array_add(list, entry);
        FOR_EACH(line, json_object_get(json, "context")) {
            sources_add_line(reader->context_lines, entry->id.location, (int)line_index - CONTEXT_LINES,
                             json_string_value(line));
        }
    } while (take(reader, ','));
    return expect(reader, ']', "',' or ']' expected");
}

static bool read_member(struct reader *reader, struct result *result)
{
    json_auto_t *name = read_value(reader);
    const char *key = json_string_value(name);
    if (!key)
        return name && refuse_syntax(reader, reader->line, "a key expected");
    if (json_object_get(result->document, key))
        return refuse_syntax(reader, reader->line, "duplicate object key");
    if (!expect(reader, ':', "':' expected"))
        return false;
    /* An empty list stands in for the entries until the schema has seen that the key is there. */
    bool has_entries = (g_str_equal(key, "findings") || g_str_equal(key, "unchecked")) && take(reader, '[');
    if (json_object_set_new(result->document, key, has_entries ? json_array() : read_value(reader)))
        return false;
    int64_t version = number_of(result->document, "schema");
    if (version > RESULT_SCHEMA)
        return fail(reader->error, ERROR_BAD_INPUT,
                    "%s has schema %" PRId64 " and this release reads schema %d; upgrade stridescope", reader->path,
                    version, RESULT_SCHEMA);
    return !has_entries || read_entries(reader, result, key);
}

/* Release 0.1.0 recorded whole command lines, which no new report may repeat. */
static void drop_arguments(json_t *document)
{
    if (!g_str_equal(text_of(json_object_get(document, "tool"), "version"), "0.1.0"))
        return;
    FOR_EACH(process, json_object_get(document, "processes")) {
        g_autofree char *line = g_strndup(text_of(process, "command"), PATH_MAX);
        command_cut(line, strlen(line) + 1, ' ');
        if (json_object_get(process, "command"))
            json_object_set_new(process, "command", text_from_bytes(line));
    }
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    FOR_EACH(argument, json_object_get(document, "command")) {
        g_ptr_array_add(arguments, (char *)json_string_value(argument));
    }
    if (!arguments->len)
        return;
    g_ptr_array_add(arguments, NULL);
    const char *words[COMMAND_MAX_WORDS];
    json_t *command = json_array();
    for (size_t i = 0, count = command_public_words((char **)arguments->pdata, words); i < count; i++)
        json_array_append_new(command, json_string(words[i]));
    json_object_set_new(document, "command", command);
}

static bool read_result(struct reader *reader, struct result *result)
{
    if (!expect(reader, '{', "it is not a JSON object"))
        return false;
    do {
        if (!read_member(reader, result))
            return false;
    } while (take(reader, ','));
    if (!expect(reader, '}', "',' or '}' expected") || !expect(reader, EOF, "end of file expected"))
        return false;
    if (!schema_check(result->document, NULL, reader->error))
        return refuse_content(reader);
    FOR_EACH(storage, json_object_get(json_object_get(result->document, "graph"), "storages")) {
        if (!check_layouts(storage, reader->error)) {
            g_prefix_error(reader->error, ".graph.storages[%zu]", storage_index);
            return refuse_content(reader);
        }
    }
    drop_arguments(result->document);
    json_object_del(result->document, "findings");
    json_object_del(result->document, "unchecked");
    sources_merge(member_ensure(result->document, "sources", json_object), reader->context_lines);
    return true;
}

struct result *json_load_result(const char *path, GError **error)
{
    g_autoptr(FILE) file = textfile_open(path, error);
    if (!file)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    json_auto_t *context_lines = json_object();
    g_autoptr(Result) result = result_create();
    json_object_clear(result->document);
    struct reader reader = {path, file, ' ', 1, text, context_lines, error};
    return read_result(&reader, result) ? g_steal_pointer(&result) : NULL;
}
