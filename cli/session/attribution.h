/*
 * Lays each finding at the door of the test that caused it, while the program runs. A test runner is a process that
 * runs one test at a time and says when the next begins. It answers for itself, its threads and its descendants.
 * A finding that no test answers for is left to the gate.
 */
#pragma once

#include <sys/types.h>

#include "analyzer/analysis.h"
#include "cli/gate/gate.h"

/* Every traced process descends from `command`. */
struct blame *blame_create(struct analysis *analysis, struct gate *gate, pid_t command);
void blame_destroy(struct blame *blame);

/* `name` is what the tracer will call the test. Findings of the `allowed` rules, one bit each, are accepted in it. */
void blame_begin_test(struct blame *blame, pid_t runner, const char *name, unsigned allowed, const char *reason);

/* Explains the test's findings that fail the gate. The text is empty if there are none. */
GString *blame_end_test(struct blame *blame, pid_t runner);
