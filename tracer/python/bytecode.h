/*
 * What a function's instructions say about the calls in it. Unlike its source, they are always there, and do not depend
 * on how it is laid out. Whatever is not understood counts as a use that may keep or read the value.
 *
 * Nothing here calls Python, other than through `stack_effect`.
 */
#pragma once

#include "trace/format.h"

struct bytecode {
    const unsigned char *units; /* `co_code`: as compiled, and not as specialised */
    int length;
    int minor_version;
    int (*stack_effect)(int opcode, int argument);
};

/* What becomes of the result of the instruction at `offset`. Sets all but `stack`. */
struct result_use {
    struct result_use_record record;
    int module_variable; /* the index in `co_names` of the variable that takes it, or -1 */
};

struct result_use bytecode_result_use(const struct bytecode *code, int offset);

/* What follows the copy at `offset`. Sets all but `stack`. */
struct after_copy_record bytecode_after_copy(const struct bytecode *code, int offset);
