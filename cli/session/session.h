/* One command traced to its end, with all its children: what `run` and `doctor` share. */
#pragma once

#include "cli/gate/gate.h"

struct session {
    Gate *gate; /* prepared */
    char **command;
    const char *trace; /* the folder in which to keep the events, or NULL */
    const char *outer; /* the scratch folder of a run that gets the result too (handover.h), or NULL */
    bool halts;
    /* Has the last word on the result, as gate_conclude() does. */
    int (*conclude)(Gate *gate, struct result *result, int command_status);
};

/* Returns the exit status. */
int session_run(const struct session *session);
