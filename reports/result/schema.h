/* Checks a document against docs/result.schema.json, which is built in: the published format and the accepted one are
 * the same text. It knows the keywords that this schema uses, and no others.
 */
#pragma once

#include "reports/result/result.h"

/* The error names the first offending value by its path, such as ".findings[2].level". */
bool schema_check(const json_t *document, GError **error);
