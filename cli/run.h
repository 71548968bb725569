/* The machinery of `run`, for commands that have something else to say about the result. */
#pragma once

#include "cli/gate.h"

/* Takes what gate_conclude() takes, and returns the exit status. */
typedef int conclusion(struct gate *gate, json_t *result, char *const *command, int command_status);

/* Traces `command` to its end. The gate must be prepared. */
int run_and_conclude(struct gate *gate, char **command, conclusion *conclude);
