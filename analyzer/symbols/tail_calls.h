/*
 * A function that ends by jumping to another leaves no frame. The caller's call-site entry still says whom it called;
 * if that is not the function of the next frame, the tail calls that lead from one to the other are the lost frames.
 */
#pragma once

#include "analyzer/symbols/module.h"

/*
 * Appends, innermost first, the frames between `callee` and the call in `module` that returns to `return_address`.
 * `callee` is NULL where it is unknown, and is then taken to lie in another module. A function that may have left
 * through several lines gets line 0.
 */
void append_tail_call_frames(struct code_module *module, uint64_t return_address, const struct code_function *callee,
                             GArray *frames);
