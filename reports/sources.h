/* Copies the source lines that a result points at into it, so that later reports need no checkout.
 *
 * Only results fresh from the analyzer are quoted. A stored result keeps its own quotes, and never makes us open a
 * file.
 */
#pragma once

#include "reports/result.h"

/* Sets "root", "sources", and each location's "source" and "copies". Relative files are looked for below `root`. */
void sources_quote(json_t *result, const char *root);

/* The quoted line that lies `distance` below the location, or "". */
const char *sources_line(const json_t *result, const json_t *location, int distance);
