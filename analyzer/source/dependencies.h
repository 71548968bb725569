/* Findings that happen in a dependency, on behalf of a line of the user's. The user cannot edit the line at fault. */
#pragma once

#include "analyzer/result/finding.h"

/* Names the package or library of a described finding's `inside`. If the cause lies there too, the message says so, and
 * the advice becomes what its user can do. */
void dependency_explain(struct finding *finding);
