/* Copies the source lines that a result points at into it, so that later reports need no checkout.
 *
 * Only results fresh from the analyzer are quoted. A stored result keeps its own quotes, and never makes us open a
 * file.
 */
#pragma once

#include "reports/result/result.h"

/* How many lines are quoted on each side of a finding. */
enum { CONTEXT_LINES = 3 };

/*
 * Sets "root", "sources", each location's "source", and "copies", "statement" and "class" on those of findings.
 * Relative files are looked for below `root`.
 */
void sources_quote(json_t *result, const char *root);

/* Quotes `text` as the line that lies `distance` below the location, unless that is quoted already. */
void sources_add_line(json_t *result, const json_t *location, int distance, const char *text);

/* The quoted line that lies `distance` below the location, or NULL. */
json_t *sources_find(const json_t *result, const json_t *location, int distance);

/* Its text, or "". */
const char *sources_line(const json_t *result, const json_t *location, int distance);
