/*
 * The addresses at which a kernel reaches one operand, as far as a sample shows them, and what they say of its strides.
 * The sample comes from evaluating a compiled kernel, or from watching the interpreter.
 */
#pragma once

#include "tracer/hosts/compiled/strides.h"

struct trail {
    struct stray_accesses strays;
    bool has_first, has_last; /* of the view's elements */
    uint64_t offsets;         /* a hash of a sequence that is alike for all operands */
    int offset_count;
    struct ss_span first_block;
    int64_t second_block; /* where the next one begins, or 0 */
};

/* One element of a block that is loaded or stored. `is_compared`: it counts towards `offsets`. */
void trail_add(struct trail *trail, const struct compiled_operand *operand, int64_t address, bool is_store,
               bool is_compared);

/* A whole block, by the addresses of its first and last active elements. */
void trail_add_block(struct trail *trail, int64_t first, int64_t last);

/*
 * Sets the evidence against each operand. `related` has, for each, the set of operands whose data meet its own; it is
 * NULL if that is not known. `has_reductions`: the kernel may combine the elements of a block.
 */
void trails_judge(struct compiled_call *call, const struct trail *trails, const uint64_t *related, bool has_reductions);
