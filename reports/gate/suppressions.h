/* Findings that a team has accepted, each with a reason. A suppressions file has one a line, quoted as in a shell:
 *
 *     rule=overlap path=src/cache.py function=shift operation=aten::copy_ reason="the copy runs forwards"
 */
#pragma once

#include "reports/result/result.h"

typedef struct suppressions Suppressions;

/* `name` is what reports call the file. */
Suppressions *suppressions_load(const char *path, const char *name, GError **error);
void suppressions_destroy(Suppressions *suppressions);

/* Sets "suppressed" on the findings that match, and the result's "unused_suppressions". */
void suppressions_apply(const Suppressions *suppressions, json_t *result);

/* A suppressions file that accepts each finding not accepted yet. */
GString *suppressions_render(const json_t *result);
