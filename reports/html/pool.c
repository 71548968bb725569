#include "reports/html/pool.h"

#include <string.h>

#include "reports/result.h"

enum { MOST_TEXT_BYTES = 2000, INNER_FRAMES = 150, OUTER_FRAMES = 50, EXCERPT_REACH = 3 };

struct pool {
    const json_t *sources;
    GString *entries;
    GHashTable *by_text; /* an entry's JSON -> its index */
    GHashTable *stacks;  /* json_t -> index; equal stacks and frames are mostly one object, which saves writing them */
    GHashTable *frames;  /* likewise */
    GHashTable *locations; /* likewise, for frames with their excerpt */
    size_t texts_cut;
};

typedef void writer(pool_t *pool, GString *out, const json_t *value);
static writer write_value;

pool_t *pool_new(const json_t *sources)
{
    pool_t *pool = g_new(pool_t, 1);
    *pool = (pool_t){
        .sources = sources,
        .entries = g_string_new(NULL),
        .by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .stacks = g_hash_table_new(NULL, NULL),
        .frames = g_hash_table_new(NULL, NULL),
        .locations = g_hash_table_new(NULL, NULL),
    };
    return pool;
}

void pool_free(pool_t *pool)
{
    g_string_free(pool->entries, TRUE);
    g_hash_table_unref(pool->by_text);
    g_hash_table_unref(pool->stacks);
    g_hash_table_unref(pool->frames);
    g_hash_table_unref(pool->locations);
    g_free(pool);
}

static void separate(GString *out)
{
    if (out->len > 0 && !strchr("[{", out->str[out->len - 1]))
        g_string_append_c(out, ',');
}

/* Jansson has no way to escape "<", which is what keeps "</script>" and "<!--" from meaning anything. */
static void write_text(pool_t *pool, GString *out, const char *text, size_t length)
{
    bool cut = length > MOST_TEXT_BYTES;
    const char *end = cut ? g_utf8_prev_char(text + MOST_TEXT_BYTES + 1) : text + length;
    pool->texts_cut += cut;
    g_string_append_c(out, '"');
    for (const char *c = text; c < end; c++) {
        if (g_ascii_iscntrl(*c) || strchr("\"\\<>&", *c))
            g_string_append_printf(out, "\\u%04x", *c);
        else
            g_string_append_c(out, *c);
    }
    g_string_append(out, cut ? "…\"" : "\"");
}

/* Writes the index that `value` has in the pool, where `write` puts it if it is new. `known` may be NULL. */
static void write_pooled(pool_t *pool, GString *out, const json_t *value, writer *write, GHashTable *known)
{
    gpointer index;
    if (!known || !g_hash_table_lookup_extended(known, value, NULL, &index)) {
        size_t texts_cut = pool->texts_cut;
        g_autoptr(GString) entry = g_string_new(NULL);
        write(pool, entry, value);
        if (g_hash_table_lookup_extended(pool->by_text, entry->str, NULL, &index)) {
            pool->texts_cut = texts_cut;
        } else {
            index = GUINT_TO_POINTER(g_hash_table_size(pool->by_text));
            g_hash_table_insert(pool->by_text, g_strdup(entry->str), index);
            separate(pool->entries);
            g_string_append(pool->entries, entry->str);
        }
        if (known)
            g_hash_table_insert(known, (gpointer)value, index);
    }
    g_string_append_printf(out, "%u", GPOINTER_TO_UINT(index));
}

static void write_left_out_frames(pool_t *pool G_GNUC_UNUSED, GString *out, const json_t *stack)
{
    g_string_append_printf(out, "{\"frames_left_out\":%zu}", json_array_size(stack) - INNER_FRAMES - OUTER_FRAMES);
}

static void write_stack(pool_t *pool, GString *out, const json_t *stack)
{
    size_t depth = json_array_size(stack);
    g_string_append_c(out, '[');
    for (size_t i = 0; i < depth; i++) {
        separate(out);
        if (i == INNER_FRAMES && depth > INNER_FRAMES + OUTER_FRAMES) {
            write_pooled(pool, out, stack, write_left_out_frames, NULL);
            i = depth - OUTER_FRAMES - 1;
        } else {
            write_pooled(pool, out, json_array_get(stack, i), write_value, pool->frames);
        }
    }
    g_string_append_c(out, ']');
}

static void write_excerpt(pool_t *pool, GString *out, const json_t *location)
{
    const json_t *lines = json_object_get(pool->sources, text_of(location, "file"));
    json_int_t middle = CLAMP(number_of(location, "line"), 0, G_MAXINT);
    g_string_append(out, "\"excerpt\":[");
    for (json_int_t line = middle - EXCERPT_REACH; line <= middle + EXCERPT_REACH; line++) {
        g_autofree char *number = g_strdup_printf("%" JSON_INTEGER_FORMAT, line);
        const json_t *text = json_object_get(lines, number);
        if (!text && line == middle)
            text = json_object_get(location, "source");
        if (!json_is_string(text) || flag_of(location, "changed"))
            continue;
        separate(out);
        g_string_append_printf(out, "[%s,", number);
        write_pooled(pool, out, text, write_value, NULL);
        g_string_append_c(out, ']');
    }
    g_string_append_c(out, ']');
}

static writer write_location;

static void write_members(pool_t *pool, GString *out, const json_t *object)
{
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)object, key, member) {
        if (g_str_equal(key, "source"))
            continue;
        separate(out);
        write_text(pool, out, key, strlen(key));
        g_string_append_c(out, ':');
        if (g_str_equal(key, "stack"))
            write_pooled(pool, out, member, write_stack, pool->stacks);
        else if (g_str_equal(key, "location") || g_str_equal(key, "made_at") || g_str_equal(key, "made_in"))
            write_pooled(pool, out, member, write_location, pool->locations);
        else
            write_value(pool, out, member);
    }
}

static void write_location(pool_t *pool, GString *out, const json_t *location)
{
    g_string_append_c(out, '{');
    write_members(pool, out, location);
    separate(out);
    write_excerpt(pool, out, location);
    g_string_append_c(out, '}');
}

static void write_value(pool_t *pool, GString *out, const json_t *value)
{
    if (json_is_object(value)) {
        g_string_append_c(out, '{');
        write_members(pool, out, value);
        g_string_append_c(out, '}');
    } else if (json_is_array(value)) {
        g_string_append_c(out, '[');
        for (size_t i = 0; i < json_array_size(value); i++) {
            separate(out);
            write_value(pool, out, json_array_get(value, i));
        }
        g_string_append_c(out, ']');
    } else if (json_is_string(value)) {
        write_text(pool, out, json_string_value(value), json_string_length(value));
    } else {
        char scalar[64];
        g_string_append_len(out, scalar, (gssize)json_dumpb(value, scalar, sizeof(scalar), JSON_ENCODE_ANY));
    }
}

static gboolean is_newer(gpointer key G_GNUC_UNUSED, gpointer index, gpointer count)
{
    return GPOINTER_TO_UINT(index) >= GPOINTER_TO_UINT(count);
}

bool pool_write(pool_t *pool, GString *out, const json_t *value, size_t limit)
{
    size_t out_length = out->len, entries_length = pool->entries->len, texts_cut = pool->texts_cut;
    gpointer count = GUINT_TO_POINTER(g_hash_table_size(pool->by_text));
    write_value(pool, out, value);
    if (out->len + pool->entries->len <= limit)
        return true;

    g_string_truncate(out, out_length);
    g_string_truncate(pool->entries, entries_length);
    pool->texts_cut = texts_cut;
    GHashTable *tables[] = {pool->by_text, pool->stacks, pool->frames, pool->locations};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_foreach_remove(tables[i], is_newer, count);
    return false;
}

size_t pool_texts_cut(const pool_t *pool)
{
    return pool->texts_cut;
}

const GString *pool_entries(const pool_t *pool)
{
    return pool->entries;
}
