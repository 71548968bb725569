/* Analysis while the program runs: a private scratch folder, in which each traced process makes a ring. */
#pragma once

#include "analyzer/input/ring.h"

typedef struct live Live;

/* `options` must outlive it. */
struct live *live_create(struct analysis *analysis, const struct ring_options *options, GError **error);

/* Removes the folder. */
void live_destroy(struct live *live);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Live, live_destroy)

/* The value for LIVE_VARIABLE. */
const char *live_folder(const struct live *live);

/* Looks for a static host in the command, which cannot list itself if it is linked statically as a whole. */
void live_examine_program(struct live *live, const char *name);

/* Waits briefly for events, or for `fd` to become readable, and analyses what there is. */
void live_step(struct live *live, int fd);

/* Analyses everything that any process has recorded by now. */
void live_catch_up(struct live *live);

bool live_has_processes(const struct live *live);

/* Adds every process to the analysis, finished or not. False if the trace could not be kept. */
bool live_finish(struct live *live, GError **error);
