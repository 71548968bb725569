/* One finding or unchecked place as text, laid out like a compiler's diagnostic, at three depths. */
#pragma once

#include "reports/formats/text.h"

/* "train.py:12: error: what happened [rule]" */
void explain_heading(struct page *page, const struct finding *finding);

/* The heading, the source line and the fix. */
void explain_briefly(struct page *page, const struct finding *finding);

/* Also the operation, the views and their storages, the witness, the story and the call stack. */
void explain_fully(struct page *page, const struct finding *finding);

/* Why it is accepted, or "". */
const char *explain_acceptance(const struct finding *finding);
