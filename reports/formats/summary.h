/* The closing line of a report: what was found, in how much checked work, and whether that is the whole story. */
#pragma once

#include "reports/formats/text.h"

void summary_say(struct page *page, const json_t *result);
