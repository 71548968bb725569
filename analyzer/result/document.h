/*
 * Helpers for the parts of a result that stay JSON (docs/result.md): the processes, the alias graph and the quoted
 * source. Each accessor takes NULL, and treats a missing key like an empty value, so that callers need no checks.
 */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum { RESULT_SCHEMA = 1, GRAPH_MOST_STORAGES = 1500, GRAPH_MOST_VIEWS = 8000 };

/* Any bytes as a JSON string, with U+FFFD for what is not UTF-8. */
static inline json_t *text_from_bytes(const char *bytes)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    return json_string(valid);
}

static inline json_t *numbers_json(const int64_t *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(values[i]));
    return list;
}

/* Declares `item`, and `item_index` beside it. */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare
#define FOR_EACH(item, array)                                                    \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (json_t * item, *item##_array = (json_t *)(array);                   \
             (item = json_array_get(item##_array, item##_index)) != NULL; item##_index++)
// NOLINTEND(bugprone-macro-parentheses)

static inline const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline int64_t number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline bool flag_of(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static inline size_t length_of(const json_t *object, const char *key)
{
    return json_array_size(json_object_get(object, key));
}

/* Stops at the largest count that the schema allows. */
static inline int64_t count_sum(int64_t a, int64_t b)
{
    return MIN(a + b, (INT64_C(1) << 53) - 1);
}

static inline void count_add(json_t *object, const char *key, int64_t amount)
{
    json_object_set_new(object, key, json_integer(count_sum(number_of(object, key), amount)));
}

/* The container under `key`, which `create` (json_array or json_object) makes if it is missing. */
static inline json_t *member_ensure(json_t *object, const char *key, json_t *(*create)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, create());
    return json_object_get(object, key);
}
