/* The case of `mutated` that needs no holder: an operator changes an argument that its schema says it only reads. */
#pragma once

#include "analyzer/rules/rule.h"

/* For a RECORD_UNDECLARED_WRITE. */
void report_undeclared_write(const struct observed_record *record);
