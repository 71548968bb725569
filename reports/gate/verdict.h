/* Whether a result passes the gate. A finding that fails it decides first; then any gap in what was seen, such as an
 * unchecked place that is not accepted. */
#pragma once

#include "analyzer/result/result.h"

enum verdict { VERDICT_PASS, VERDICT_FAIL, VERDICT_NONE };

/* `fail_on` is the lowest level that fails, or LEVEL_COUNT for never. */
bool verdict_minds(enum level level, enum level fail_on);
bool verdict_fails_on(const struct finding *finding, enum level fail_on);

/* Whether any host reported an operation. */
bool verdict_saw_operations(const struct result *result);

/* Sets `fails` on each finding and unchecked place, and the result's "verdict". */
enum verdict verdict_decide(struct result *result, enum level fail_on);

/* Why the decided result does not cover the whole run: an array of sentences. */
json_t *verdict_gaps(const struct result *result);

struct tally {
    int64_t failing, accepted, suppressed;
    int64_t open[LEVEL_COUNT]; /* not accepted */
};

/* Of the decided result's findings, or of its unchecked places. */
struct tally verdict_tally(const GPtrArray *entries);
