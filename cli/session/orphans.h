/*
 * Descendants of the command whose parents have ended. They become our children, so that `run` knows of a process
 * that outlives the command even before it has used a host.
 */
#pragma once

#include "analyzer/analysis.h"

typedef struct orphans Orphans;

/* Call it before the command starts. */
Orphans *orphans_adopt(void);
void orphans_destroy(Orphans *orphans);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Orphans, orphans_destroy)

/* The rest is for when the command has ended. */

bool orphans_remain(const Orphans *orphans);

/* Adds each to what went unchecked. */
void orphans_report(const Orphans *orphans, struct analysis *analysis);
