/* Findings to JSON and back. One table of keys serves both directions. */
#pragma once

#include "analyzer/result/result.h"

/* A finding or an unchecked place. */
json_t *finding_to_json(const struct finding *finding);

/* `json` must agree with the schema. */
struct finding *finding_from_json(const json_t *json, bool is_unchecked);
