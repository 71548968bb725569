#include "reports/gate/fingerprint.h"

#include <inttypes.h>

#include "reports/result/sources.h"

const char *fingerprint_path(const struct location *location)
{
    const char *path = location_path(location), *slash = strrchr(path, '/');
    if (g_str_has_prefix(path, CELL_PREFIX))
        return "<cell>";
    if (!location->is_own && strstr(path, "-packages/"))
        return slash + 1;
    return slash && (g_path_is_absolute(path) || !*location->file) ? slash + 1 : path;
}

char *fingerprint_message(const struct finding *unchecked)
{
    g_auto(GStrv) words = g_strsplit(unchecked->message, " ", -1);
    for (char **word = words; *word; word++) {
        const char *slash = strrchr(*word, '/');
        if (slash)
            memmove(*word, slash + 1, strlen(slash));
    }
    return g_strjoinv(" ", words);
}

static void append_location(GString *key, const struct location *location, int64_t version)
{
    const char *path = location_path(location);
    bool is_kept_whole = version == 1 && *location->file && !g_path_is_absolute(path);
    g_string_append_printf(key, "%s\n%s\n", is_kept_whole ? path : fingerprint_path(location), location->function);
    sources_append_squeezed(key, location->source);
    /* Of generated code, such as that of `python -c`, nothing else tells one line from another. */
    if (version > 1 && *path == '<' && !*location->source)
        g_string_append_printf(key, "%" PRId64 "\n", location->line);
}

uint64_t fingerprint_stem(const struct finding *finding, int64_t version)
{
    const struct identity *id = &finding->id;
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%s\n%s\n", id->rule, id->operation);
    append_location(key, id->location, version);
    if (version > 1 && id->inside != &location_none)
        append_location(g_string_append(key, "inside\n"), id->inside, version);
    if (version > 1 && id->victim != &location_none)
        append_location(g_string_append(key, "victim\n"), id->victim, version);
    g_autofree char *subject =
        finding_is_unchecked(finding) && !*location_path(id->location) ? fingerprint_message(finding) : NULL;
    g_string_append(key, subject ?: "");
    g_autofree char *digits = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, (gssize)key->len);
    digits[2 * sizeof(uint64_t)] = '\0';
    return g_ascii_strtoull(digits, NULL, 16);
}

void fingerprints_assign(GPtrArray *entries)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL); /* stem -> how often */
    g_ptr_array_sort(entries, findings_by_place);
    EACH_FINDING(entry, entries) {
        uint64_t stem = fingerprint_stem(entry, IDENTITY_VERSION);
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(seen, GSIZE_TO_POINTER(stem))) + 1;
        g_hash_table_insert(seen, GSIZE_TO_POINTER(stem), GUINT_TO_POINTER(number));
        g_autofree char *fingerprint = g_strdup_printf("%016" PRIx64 ":%u", stem, number);
        entry->fingerprint = intern_text(fingerprint);
    }
}
