/* Analysis afterwards, from the streams that a plain preload or `run --trace` left in a folder. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

#include "analyzer/source/project.h"

/*
 * The result document. A stream that is cut or damaged gives what comes before the damage, as an incomplete process.
 * `progress` may be NULL.
 */
struct result *replay_trace(const char *folder, const struct project *project,
                            void (*progress)(uint64_t done, uint64_t total), GError **error);
