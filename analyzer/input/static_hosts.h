/*
 * Notices an array library that is linked statically or compiled into a program or a library. Calls to it go through no
 * table that the tracer could take over, so the result must say that they were not checked.
 */
#pragma once

#include "analyzer/analysis.h"

typedef struct static_hosts StaticHosts;

/* Follows the list of modules in a trace folder. Those with a static host are also listed in `keep_folder`, if any. */
struct static_hosts *static_hosts_create(struct analysis *analysis, const char *folder, bool is_live,
                                         const char *keep_folder);
void static_hosts_destroy(struct static_hosts *hosts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StaticHosts, static_hosts_destroy)

/* Examines what has been added to the list. */
void static_hosts_update(struct static_hosts *hosts);

/* Each file is examined once. */
void static_hosts_examine(struct static_hosts *hosts, const char *path);
