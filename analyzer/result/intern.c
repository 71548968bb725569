#include "analyzer/result/intern.h"

#include <glib.h>

const void *intern_bytes(const void *data, size_t size)
{
    static GHashTable *known;
    if (!known)
        known = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GBytes) wanted = g_bytes_new_static(data, size);
    GBytes *kept = g_hash_table_lookup(known, wanted);
    if (!kept)
        g_hash_table_add(known, kept = g_bytes_new(data, size));
    return g_bytes_get_data(kept, NULL);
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
    g_autofree struct numbers *numbers = g_malloc(size);
    numbers->count = count;
    for (size_t i = 0; i < count; i++)
        numbers->values[i] = values[i];
    return intern_bytes(numbers, size);
}
