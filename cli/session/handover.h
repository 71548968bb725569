/*
 * pytest's plug-in starts a `run` of its own when it has options, and that one takes the tests' processes from any
 * `run` around it. So it leaves its result in the outer one's scratch folder, and both see the tests.
 */
#pragma once

#include "analyzer/result/result.h"

bool handover_give(const char *folder, const struct result *result, GError **error);

/* Returns `result`, which is quoted, merged with those that were left in `folder`. Takes `result` over. */
struct result *handover_collect(const char *folder, struct result *result);
