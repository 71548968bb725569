/*
 * SARIF 2.1.0, with what GitHub code scanning requires: repository-relative paths, whole regions and help for each
 * rule. Whatever went unchecked is a notification of the invocation.
 */
#pragma once

#include "reports/formats/text.h"

void sarif_render(FILE *out, const struct result *result);
