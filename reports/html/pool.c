#include "reports/html/pool.h"

#include "reports/result/sources.h"

enum { MOST_TEXT_BYTES = 2000, INNER_FRAMES = 150, OUTER_FRAMES = 50 };

struct pool {
    const json_t *sources;
    GString *entries;
    GHashTable *by_text; /* an entry's JSON -> its index */
    /* json_t -> index, which saves writing a repeated value only to find it in by_text. */
    GHashTable *frames;    /* by value */
    GHashTable *locations; /* by value: frames with their excerpt */
    size_t texts_cut;
};

typedef void writer(Pool *pool, GString *out, const json_t *value);
static writer write_value;

static guint frame_hash(gconstpointer frame)
{
    return g_str_hash(text_of(frame, "file")) ^ g_str_hash(text_of(frame, "address")) ^ (guint)number_of(frame, "line");
}

static gboolean frames_equal(gconstpointer a, gconstpointer b)
{
    return json_equal(a, b);
}

Pool *pool_create(const json_t *sources)
{
    Pool *pool = g_new(Pool, 1);
    *pool = (Pool){
        .sources = sources,
        .entries = g_string_new(NULL),
        .by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .frames = g_hash_table_new_full(frame_hash, frames_equal, (GDestroyNotify)json_decref, NULL),
        .locations = g_hash_table_new_full(frame_hash, frames_equal, (GDestroyNotify)json_decref, NULL),
    };
    return pool;
}

void pool_destroy(Pool *pool)
{
    g_string_free(pool->entries, TRUE);
    g_hash_table_unref(pool->by_text);
    g_hash_table_unref(pool->frames);
    g_hash_table_unref(pool->locations);
    g_free(pool);
}

static void separate(GString *out)
{
    if (out->len > 0 && out->str[out->len - 1] != '[' && out->str[out->len - 1] != '{')
        g_string_append_c(out, ',');
}

/* Jansson has no way to escape "<", which is what keeps "</script>" and "<!--" from meaning anything. */
static void write_text(Pool *pool, GString *out, const char *text, size_t length)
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
    if (cut)
        g_string_append(out, "…");
    g_string_append_c(out, '"');
}

/* Writes the index that `value` has in the pool, where `write` puts it if it is new. `known` may be NULL. */
static void write_pooled(Pool *pool, GString *out, const json_t *value, writer *write, GHashTable *known)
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
            g_hash_table_insert(known, json_incref((json_t *)value), index);
    }
    g_string_append_printf(out, "%u", GPOINTER_TO_UINT(index));
}

static void write_left_out_frames(Pool *pool G_GNUC_UNUSED, GString *out, const json_t *stack)
{
    g_string_append_printf(out, "{\"frames_left_out\":%zu}", json_array_size(stack) - INNER_FRAMES - OUTER_FRAMES);
}

static void write_stack(Pool *pool, GString *out, const json_t *stack)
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

static void write_excerpt(Pool *pool, GString *out, const json_t *location)
{
    const struct location *place = location_from_json(location);
    g_string_append(out, "\"excerpt\":[");
    for (int distance = -CONTEXT_LINES; distance <= CONTEXT_LINES && !place->is_changed; distance++) {
        const json_t *text = sources_find(pool->sources, place, distance);
        if (!text && !distance)
            text = json_object_get(location, "source");
        if (!json_is_string(text))
            continue;
        separate(out);
        g_string_append_printf(out, "[%" G_GINT64_FORMAT ",", place->line + distance);
        write_pooled(pool, out, text, write_value, NULL);
        g_string_append_c(out, ']');
    }
    g_string_append_c(out, ']');
}

static writer write_location;

static void write_members(Pool *pool, GString *out, const json_t *object)
{
    static const char *const location_keys[] = {"location", "made_at", "made_in", "inside", "victim", NULL};
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)object, key, member) {
        if (g_str_equal(key, "source"))
            continue;
        separate(out);
        write_text(pool, out, key, strlen(key));
        g_string_append_c(out, ':');
        if (g_str_equal(key, "stack"))
            write_pooled(pool, out, member, write_stack, NULL);
        else if (g_strv_contains(location_keys, key))
            write_pooled(pool, out, member, write_location, pool->locations);
        else
            write_value(pool, out, member);
    }
}

static void write_location(Pool *pool, GString *out, const json_t *location)
{
    g_string_append_c(out, '{');
    write_members(pool, out, location);
    separate(out);
    write_excerpt(pool, out, location);
    g_string_append_c(out, '}');
}

static void write_value(Pool *pool, GString *out, const json_t *value)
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
        char number[32];
        g_string_append_len(out, number, (gssize)json_dumpb(value, number, sizeof number, JSON_ENCODE_ANY));
    }
}

static gboolean is_newer(gpointer key G_GNUC_UNUSED, gpointer index, gpointer count)
{
    return GPOINTER_TO_UINT(index) >= GPOINTER_TO_UINT(count);
}

bool pool_write(Pool *pool, GString *out, const json_t *value, size_t limit)
{
    size_t out_length = out->len, entries_length = pool->entries->len, texts_cut = pool->texts_cut;
    gpointer count = GUINT_TO_POINTER(g_hash_table_size(pool->by_text));
    write_value(pool, out, value);
    if (out->len + pool->entries->len <= limit)
        return true;

    g_string_truncate(out, out_length);
    g_string_truncate(pool->entries, entries_length);
    pool->texts_cut = texts_cut;
    GHashTable *tables[] = {pool->by_text, pool->frames, pool->locations};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_foreach_remove(tables[i], is_newer, count);
    return false;
}

size_t pool_texts_cut(const Pool *pool)
{
    return pool->texts_cut;
}

const GString *pool_entries(const Pool *pool)
{
    return pool->entries;
}
