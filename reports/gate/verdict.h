/* Whether a result passes the gate. A finding that fails it decides first; then any gap in what was seen. */
#pragma once

#include "reports/result/result.h"

enum verdict { VERDICT_PASS, VERDICT_FAIL, VERDICT_NONE };

/* `fail_on` is the lowest level that fails, or LEVEL_COUNT for never. */
bool verdict_minds(enum level level, enum level fail_on);
bool verdict_fails_on(const json_t *finding, enum level fail_on);

/* Whether any host reported an operation. */
bool verdict_saw_operations(const json_t *result);

/* Sets "fails" on each finding, and the result's "verdict". */
enum verdict verdict_decide(json_t *result, enum level fail_on);

/* Why the decided result does not cover the whole run: an array of sentences. */
json_t *verdict_gaps(const json_t *result);
