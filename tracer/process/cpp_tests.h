/*
 * Which GoogleTest or Catch2 test is running. Both are mostly linked into the program, where no call can be hooked, so
 * their state is found through the program's symbol table and looked at before each operation.
 *
 * Where that state lies within their objects differs between versions. It is recognised by what it points at.
 */
#pragma once

#include <stdbool.h>

#include "trace/format.h"

/* Whether the process holds one of the two. Call it once, before the other. */
bool cpp_tests_find(void);

/* If another test may have begun since the last call, gives its name, which is empty between tests. */
bool cpp_tests_poll(char name[TEST_NAME_BYTES]);

void cpp_tests_after_fork(void);
