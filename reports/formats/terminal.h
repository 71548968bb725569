/* The report for a person at a terminal or in a CI log. What fails the gate is explained in full, the likeliest notes
 * briefly, and the rest is counted. A clean result is one line.
 */
#pragma once

#include "reports/formats/text.h"

struct terminal_options {
    bool colour;
    bool all;              /* every finding in full, accepted ones too, and no list cut short */
    GHashTable *explained; /* the set of findings that need only be named */
};

void terminal_render(FILE *out, const struct result *result, struct terminal_options options);

/* The closing line: what was found, in how much checked work, and whether that is the whole story. */
void terminal_summarise(struct page *page, const struct result *result);
