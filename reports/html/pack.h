/* Chooses what of a result the page holds, most important first, and counts what did not fit.
 *
 * The answer is the JSON that scripts/result.js reads:
 * {summary, about, processes, unchecked, gone, unused_suppressions, findings, storages, left_out, pool}.
 * `summary` counts the whole result.
 */
#pragma once

#include "analyzer/result/result.h"

/* The answer exceeds `limit` bytes by no more than its own few keys and counts. */
GString *pack_result(const struct result *result, size_t limit);
