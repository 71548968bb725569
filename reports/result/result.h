/* Reading the result document (docs/result.md), from which every report is rendered.
 *
 * Each accessor takes NULL, and treats a missing key like an empty value, so that callers need no checks.
 */
#pragma once

#include "analyzer/catalog.h"
#include "analyzer/document.h"

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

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
int64_t count_sum(int64_t a, int64_t b);
void count_add(json_t *object, const char *key, int64_t amount);

/* The container under `key`, which `create` (json_array or json_object) makes if it is missing. */
json_t *member_ensure(json_t *object, const char *key, json_t *(*create)(void));

/* A new object with those of the NULL-terminated `keys` that `object` has. */
json_t *members_of(const json_t *object, const char *const *keys);

/* The file of a frame, else its module, else "". */
const char *frame_path(const json_t *frame);

enum level finding_level(const json_t *finding);

/* Suppressed, or in the baseline. */
bool finding_is_accepted(const json_t *finding);

/* Equal for findings, or unchecked entries, that fold into one. */
char *finding_identity(const json_t *finding);

/* The set of ids of the graph's storage nodes that the findings name, as GSIZE_TO_POINTER(). */
GHashTable *findings_storage_nodes(const json_t *findings);

/* Orders by level, then likelihood, then place. */
void findings_sort(json_t *findings);

/* The findings in the order of their lines. The array does not own them. */
GPtrArray *findings_by_place(const json_t *findings);
