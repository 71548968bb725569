#include "reports/gate/fingerprint.h"

enum { STEM_DIGITS = 16 };

void fingerprint_append_source(GString *key, const char *source)
{
    for (; *source; source++) {
        if (!g_ascii_isspace(*source))
            g_string_append_c(key, *source);
    }
    g_string_append_c(key, '\n');
}

const char *fingerprint_path(const json_t *location)
{
    const char *path = frame_path(location), *slash = strrchr(path, '/');
    return slash && (g_path_is_absolute(path) || !*text_of(location, "file")) ? slash + 1 : path;
}

char *fingerprint_stem(const json_t *finding)
{
    const json_t *location = json_object_get(finding, "location");
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%s\n%s\n%s\n%s\n", text_of(finding, "rule"), text_of(finding, "operation"),
                    fingerprint_path(location), text_of(location, "function"));
    fingerprint_append_source(key, text_of(location, "source"));
    char *stem = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, (gssize)key->len);
    stem[STEM_DIGITS] = '\0';
    return stem;
}

void fingerprints_assign(json_t *findings)
{
    json_auto_t *seen = json_object();
    g_autoptr(GPtrArray) order = findings_by_place(findings);
    for (size_t i = 0; i < order->len; i++) {
        g_autofree char *stem = fingerprint_stem(order->pdata[i]);
        count_add(seen, stem, 1);
        json_object_set_new(order->pdata[i], "fingerprint", json_sprintf("%s:%d", stem, (int)number_of(seen, stem)));
    }
}
