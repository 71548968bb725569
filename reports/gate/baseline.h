/* An old result whose findings are accepted. Each of them accepts one finding with its fingerprint's stem, so a copy
 * of a known bad line is new. Among equal lines, the lines round them tell which is the known one.
 */
#pragma once

#include "reports/result/result.h"

typedef struct baseline Baseline;

Baseline *baseline_load(const char *path, GError **error);
void baseline_destroy(Baseline *baseline);

/* Sets "baselined" on the findings that it holds, and lists the ones that it held in vain as the result's "gone". */
void baseline_apply(const Baseline *baseline, json_t *result);

/* The least result that accepts the findings not suppressed: a line each, with nothing of the run or the machine. */
GString *baseline_render(const json_t *result);

/* For findings that arrive one by one: the first to come take the places that the baseline has for their stem. */
bool baseline_admit(Baseline *baseline, const json_t *finding);
