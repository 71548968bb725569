/*
 * The command that `run` runs. It keeps our standard streams, process group, signal dispositions and limits, and the
 * signals that are sent to us alone go to it instead, so that there is a report however it ends.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "cli/session/witness.h"

struct child {
    GPid pid;
    int signal_fd; /* readable when child_poll() has something to do */
    struct signal_witness witness;
    bool has_ended;
    gint64 ended_at;     /* on the monotonic clock */
    int status;          /* as a shell would give it */
    bool is_interrupted; /* we were signalled after it had ended */
};

bool child_start(struct child *child, char **command, char **environment, GError **error);

/* Passes signals on, and notices the end. Does not wait. */
void child_poll(struct child *child);
