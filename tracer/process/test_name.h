/* Reports which test is running, under pytest and Criterion, with no help from either. */
#pragma once

/* Changes whenever another test, or another stage of one, begins. */
extern _Atomic unsigned test_changes;

/* Reports the current test and, from then on, each change. Only the first call in a process does anything. */
void test_name_follow(void);

void test_name_after_fork(void);
