/* The reading end of one running process's trace. */
#pragma once

#include "analyzer/analysis.h"

struct ring_options {
    const char *keep_folder; /* may be NULL */
    /* May be NULL. Asked about each finding of an operation that waits; true stops the process there. */
    bool (*should_halt)(const struct result *so_far, const struct finding *finding, void *context);
    void *context;
};

/* Takes the file out of its folder's care. On failure, adds a lost process to the analysis and returns NULL. */
struct ring *ring_open(struct analysis *analysis, const char *path, const struct ring_options *options);

/* Analyses what has been written, up to a ring's worth. */
void ring_drain(struct ring *ring);

/* Analyses all that has been begun by now, waiting briefly for threads that are in the middle of a record. */
void ring_catch_up(struct ring *ring);

bool ring_has_writer(const struct ring *ring);

/* Analyses the rest, removes the file and frees the ring. False if the trace could not be kept. */
bool ring_close(struct ring *ring, GError **error);
