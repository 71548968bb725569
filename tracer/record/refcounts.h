/*
 * Notices when only its views still hold a large tensor. In PyTorch and NumPy each view owns its base, so the base does
 * not end when the program drops it, and nothing else announces that moment: reference counts have to be polled.
 */
#pragma once

#include "core/support/hot_paths.h"
#include "trace/format.h"

/* How many objects hold `base`. If the program can still name it, that is more than it has views, or else 0. */
typedef uint32_t reference_counter(const void *base);

/* For storages of at least REFCOUNTS_LEAST_BYTES: call the first for the view that owns one, the second for the rest.
 */
OUT_OF_LINE void refcounts_notice_base(const struct operand_record *operand, reference_counter *count);
OUT_OF_LINE void refcounts_notice_view(const struct operand_record *operand);

void refcounts_forget(const void *tensor);

void refcounts_poll(void);

void refcounts_after_fork(void);
