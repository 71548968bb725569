/* SARIF 2.1.0, with what GitHub code scanning requires: repository-relative paths, whole regions, help for each rule
 * and a primaryLocationLineHash. Whatever went unchecked is a notification of the invocation.
 */
#pragma once

#include "reports/result/result.h"

GString *sarif_render(const json_t *result);
