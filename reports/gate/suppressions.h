/* Findings that a team has accepted, each with a reason. A suppressions file has one a line, quoted as in a shell:
 *
 *     rule=overlap path=src/cache.py function=shift operation=aten::copy_ reason="the copy runs forwards"
 */
#pragma once

#include <stdio.h>

#include "analyzer/result/result.h"

typedef struct suppressions Suppressions;

/* `name` is what reports call the file. */
Suppressions *suppressions_load(const char *path, const char *name, GError **error);
void suppressions_destroy(Suppressions *suppressions);

/* Marks the quoted `findings` that match. Adds the lines that matched nothing to `unused`, unless that is NULL. */
void suppressions_apply(const Suppressions *suppressions, const GPtrArray *findings, json_t *unused);

/* A suppressions file that accepts each finding not accepted yet. */
void suppressions_render(FILE *out, const struct result *result);
