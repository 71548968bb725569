/*
 * Tells a signal that was sent to us alone from one that was sent to our whole process group or job, which the command
 * has got too. The kernel does not say which it was. So a small process stands by in the group, and is asked.
 */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

struct signal_witness {
    GPid pid; /* 0 if there is none */
    int socket;
    gint64 seen_at[NSIG];
};

/* The signals in question must be blocked. */
void witness_start(struct signal_witness *witness);
void witness_stop(struct signal_witness *witness);

/* For a signal that we have just got. Takes a moment if the answer is no. */
bool witness_has_seen(struct signal_witness *witness, int number);
