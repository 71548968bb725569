#include "reports/result/json.h"

#include "reports/failure.h"
#include "reports/result/schema.h"
#include "reports/textfile.h"

#include <inttypes.h>

enum { RESULT_MAX_BYTES = 512 << 20 };

static int append_piece(const char *bytes, size_t size, void *out)
{
    g_string_append_len(out, bytes, (gssize)size);
    return 0;
}

void json_text_append(GString *out, const json_t *value)
{
    json_dump_callback(value, append_piece, out, JSON_COMPACT | JSON_ENCODE_ANY);
}

/* A line for each process and finding keeps diffs readable, at half the size of indenting. */
GString *json_report_render(const json_t *result)
{
    GString *out = g_string_new("{");
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)result, key, value) {
        json_auto_t *name = json_string(key);
        g_string_append(out, out->len > 1 ? ",\n" : "\n");
        json_text_append(out, name);
        g_string_append(out, ": ");
        if (!json_is_object(json_array_get(value, 0))) {
            json_text_append(out, value);
            continue;
        }
        FOR_EACH(item, value) {
            g_string_append(out, item_index ? ",\n  " : "[\n  ");
            json_text_append(out, item);
        }
        g_string_append(out, "\n]");
    }
    return g_string_append(out, "\n}\n");
}

static bool check_version(const json_t *result, GError **error)
{
    int64_t version = number_of(result, "schema");
    return version <= RESULT_SCHEMA ||
           fail(error, STATUS_BAD_INPUT,
                "it has schema %" PRId64 " and this release reads schema %d; upgrade stridescope", version,
                RESULT_SCHEMA);
}

static bool check_layouts(const json_t *owner, GError **error)
{
    FOR_EACH(view, json_object_get(owner, "views")) {
        if (length_of(view, "sizes") != length_of(view, "strides"))
            return fail(error, STATUS_BAD_INPUT, "a view has %zu sizes but %zu strides", length_of(view, "sizes"),
                        length_of(view, "strides"));
    }
    return true;
}

static bool check_indices(const json_t *items, const char *key, size_t count, GError **error)
{
    FOR_EACH(item, items) {
        if (json_object_get(item, key) && (size_t)number_of(item, key) >= count)
            return fail(error, STATUS_BAD_INPUT, "a finding refers to its %s %" PRId64 " but has only %zu", key,
                        number_of(item, key), count);
    }
    return true;
}

/* What a JSON Schema cannot say. */
static bool check_consistency(const json_t *result, GError **error)
{
    FOR_EACH(finding, json_object_get(result, "findings")) {
        const json_t *elements = json_object_get(json_object_get(finding, "witness"), "elements");
        if (!check_layouts(finding, error) ||
            !check_indices(json_object_get(finding, "views"), "storage", length_of(finding, "storages"), error) ||
            !check_indices(elements, "view", length_of(finding, "views"), error))
            return false;
    }
    FOR_EACH(storage, json_object_get(json_object_get(result, "graph"), "storages")) {
        if (!check_layouts(storage, error))
            return false;
    }
    return true;
}

json_t *json_report_load(const char *path, GError **error)
{
    g_autoptr(GString) text = textfile_read(path, RESULT_MAX_BYTES, error);
    if (!text)
        return NULL;
    json_error_t syntax;
    json_auto_t *result = json_loadb(text->str, text->len, JSON_REJECT_DUPLICATES, &syntax);
    if (!result) {
        fail(error, STATUS_BAD_INPUT, "%s:%d: not a JSON result, or one cut short: %s", path, syntax.line, syntax.text);
        return NULL;
    }
    if (!check_version(result, error) || !schema_check(result, error) || !check_consistency(result, error)) {
        g_prefix_error(error, "%s: not a valid result: ", path);
        return NULL;
    }
    return json_incref(result);
}
