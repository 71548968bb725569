/* The result as a file. It is the only report that is read back: as a baseline, a shard, or the source of others. */
#pragma once

#include "reports/result/result.h"

/* Any value, without white space. */
void json_text_append(GString *out, const json_t *value);

GString *json_report_render(const json_t *result);

/* Refuses whatever docs/result.schema.json does not allow, so that no later step needs to doubt the document. */
json_t *json_report_load(const char *path, GError **error);
