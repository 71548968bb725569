/* What those who write the result document (docs/result.md) share. */
#pragma once

#include <glib.h>
#include <jansson.h>

enum { RESULT_SCHEMA = 1, GRAPH_MOST_STORAGES = 1500, GRAPH_MOST_VIEWS = 8000 };

/* Any bytes as a JSON string, with U+FFFD for what is not UTF-8. */
static inline json_t *text_from_bytes(const char *bytes)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    return json_string(valid);
}
