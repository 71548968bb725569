/* Tells tracer/record/refcounts.h which tensor owns a large storage, and how to count those that hold that tensor. */
#pragma once

#include "trace/format.h"

/* For an operand whose storage has at least REFCOUNTS_LEAST_BYTES. */
void bases_notice(const struct operand_record *operand);
