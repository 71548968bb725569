/* Reports which test is running, under pytest and Criterion, with no help from either. */
#pragma once

/* Reports the current test and, from then on, each change. Only the first call in a process does anything. */
void test_name_follow(void);

void test_name_after_fork(void);
