/* Comments that accept a finding: `stridescope: ignore[rule, rule] reason`, anywhere in its statement or in the comment
 * lines directly above that. For a finding inside a dependency, the statement there counts too. An unchecked place goes
 * by `unchecked` or by its kind.
 */
#pragma once

#include "analyzer/result/result.h"

/* Whether the line looks like such a comment, even a mistaken one. */
bool ignores_attempted_in(const char *line);

/* Marks the quoted `entries` that a comment accepts, and gives a hint to those that a comment seems to be meant for. */
void ignores_apply(const GPtrArray *entries, const json_t *sources);
