/* Reports which test is running, under pytest, Criterion, GoogleTest and Catch2, with no help from them. */
#pragma once

#include <stdatomic.h>

#include "core/support/hot_paths.h"

/* Changes whenever another test, or another stage of one, begins. */
extern _Atomic unsigned test_changes;

/* Reports the current test and, from then on, each change. Only the first call in a process does anything. */
void test_name_follow(void);

/* Some frameworks give no sign when a test begins. Then this must be called before each operation. */
extern atomic_bool test_name_needs_polling;
OUT_OF_LINE void test_name_poll(void);

void test_name_after_fork(void);
