/* Checks a document against docs/result.schema.json, which is built in: the published format and the accepted one are
 * the same text. A keyword that it does not know stops the program, so no test can pass with one.
 */
#pragma once

#include "analyzer/result/document.h"

/* `definition` names one of the schema's "$defs", or is NULL for a whole result. The error begins with the path of the
 * first bad value, such as ".views[2].role". */
bool schema_check(const json_t *value, const char *definition, GError **error);
