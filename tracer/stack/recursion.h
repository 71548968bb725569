/*
 * A recursion has no end of call stacks, and each new one costs a definition, memory in the analyzer and looks at
 * holders. So of the stacks that differ only in how their frames repeat, the first few are kept whole. The rest are
 * merged into one that has the innermost of each frame, and so the same location.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The defined stack into which this one was merged, or 0 if that is not known. */
uint64_t merged_stack(uint64_t id);

/* As define_stack(), but may change `ids`. Returns the id under which to report the stack. */
uint64_t define_or_merge_stack(uint64_t *ids, size_t frame_count);
