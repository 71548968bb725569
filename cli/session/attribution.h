/*
 * Attributes each finding to the test that caused it, while the program runs. A test runner is a process that
 * runs one test at a time and says when the next begins. It answers for itself, its threads and its descendants.
 * A finding that no test answers for is left to the gate.
 */
#pragma once

#include <sys/types.h>

#include "analyzer/analysis.h"
#include "cli/gate/gate.h"

/* Every traced process descends from `command`. */
struct attribution *attribution_create(struct analysis *analysis, struct gate *gate, pid_t command);
void attribution_destroy(struct attribution *attribution);

/* `name` is what the tracer will call the test. Findings of the `allowed` rules, a NULL-terminated list, are accepted
 * in it. */
void attribution_begin_test(struct attribution *attribution, pid_t runner, const char *name, char **allowed,
                            const char *reason);

/* Explains the test's findings that fail the gate. The text is empty if there are none. */
GString *attribution_end_test(struct attribution *attribution, pid_t runner);
