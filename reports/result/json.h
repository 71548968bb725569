/*
 * The result as a file. It is the only report that is read back: as a baseline, a shard, or the source of others.
 * Findings are read and written one at a time, so a large result never exists as text or as a JSON tree.
 */
#pragma once

#include <stdio.h>

#include "reports/result/fields.h"

/* A new object with those of the NULL-terminated `keys` that `object` has. */
json_t *members_of(const json_t *object, const char *const *keys);

/* Writes `before`, then any value without white space. */
void json_put(FILE *out, const char *before, const json_t *value);

/* Writes the document's keys, then the findings and unchecked places as `convert` gives them. NULL leaves one out. */
void json_write(FILE *out, const json_t *document, const GPtrArray *entries,
                json_t *(*convert)(const struct finding *, const void *context), const void *context);

void json_render(FILE *out, const struct result *result);

/* Refuses whatever docs/result.schema.json does not allow, so that no later step needs to doubt the result. */
struct result *json_load_result(const char *path, GError **error);
