/* Comments that accept a finding: `stridescope: ignore[rule, rule] reason`, on its line or alone on the line above. */
#pragma once

#include "reports/result.h"

/* Sets "suppressed" on those findings. The result must have been quoted (sources.h). */
void ignores_apply(json_t *result);
