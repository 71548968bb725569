/* Comments that accept a finding: `stridescope: ignore[rule, rule] reason`, anywhere in its statement or in the comment
 * lines directly above that.
 */
#pragma once

#include "reports/result/result.h"

/* Whether the line looks like such a comment, even a mistaken one. */
bool ignores_attempted_in(const char *line);

/*
 * Sets "suppressed" on those findings, and "ignore_hint" on open ones that a comment seems to be meant for. The result
 * must have been quoted (sources.h).
 */
void ignores_apply(json_t *result);
