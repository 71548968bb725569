/* One finding as text, laid out like a compiler's diagnostic, at three depths. */
#pragma once

#include "reports/formats/text.h"

/* "train.py:12: error: what happened [rule]" */
void explain_heading(struct page *page, const json_t *finding);

/* The heading, the source line and the fix. */
void explain_briefly(struct page *page, const json_t *finding);

/* Also the operation, the views and their storages, the witness, the story and the call stack. */
void explain_fully(struct page *page, const json_t *finding);

/* An entry of the result's "unchecked", with its advice. The last line is left open. */
void explain_unchecked(struct page *page, const json_t *entry);
