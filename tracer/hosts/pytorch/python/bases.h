/* Tells tracer/record/refcounts.h which tensor owns a large storage, and how to count those that hold that tensor. */
#pragma once

#include "core/support/hot_paths.h"
#include "trace/format.h"

/* For an operand whose storage has at least REFCOUNTS_LEAST_BYTES. */
OUT_OF_LINE void bases_notice(const struct operand_record *operand);
