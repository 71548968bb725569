#include "analyzer/result/intern.h"

#include <glib.h>
#include <string.h>

#include "trace/format.h"

struct value {
    size_t size;
    char bytes[];
};

static guint hash_value(gconstpointer key)
{
    const struct value *value = key;
    return (guint)XXH3_64bits(value->bytes, value->size);
}

static gboolean values_equal(gconstpointer first, gconstpointer second)
{
    const struct value *a = first, *b = second;
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

const void *intern_bytes(const void *data, size_t size)
{
    static GHashTable *known;
    if (!known)
        known = g_hash_table_new(hash_value, values_equal);
    struct value *wanted = g_malloc(sizeof *wanted + size);
    wanted->size = size;
    memcpy(wanted->bytes, data, size);
    struct value *kept = g_hash_table_lookup(known, wanted);
    if (kept)
        g_free(wanted);
    else
        g_hash_table_add(known, kept = wanted);
    return kept->bytes;
}

const char *intern_text(const char *bytes)
{
    if (!bytes || g_utf8_validate(bytes, -1, NULL))
        return g_intern_string(bytes ?: "");
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    return g_intern_string(valid);
}

const struct numbers *intern_numbers(const int64_t *values, size_t count)
{
    size_t size = sizeof(struct numbers) + count * sizeof *values;
    struct numbers *numbers = g_malloc(size);
    numbers->count = count;
    for (size_t i = 0; i < count; i++)
        numbers->values[i] = values[i];
    const struct numbers *kept = intern_bytes(numbers, size);
    g_free(numbers);
    return kept;
}
