/* The report for a person at a terminal or in a CI log. What fails the gate is explained in full, the likeliest notes
 * briefly, and the rest is counted. A clean result is one line.
 */
#pragma once

#include "reports/result/result.h"

struct terminal_options {
    bool colour;
    bool all;                /* every finding in full, accepted ones too, and no list cut short */
    const json_t *explained; /* the set of finding_identity() that need only be named, or NULL */
};

GString *terminal_render(const json_t *result, struct terminal_options options);
