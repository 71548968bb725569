/*
 * Many results as one, such as a job's ranks or a pipeline's shards. Equal findings fold, and whatever kept one shard
 * from a verdict keeps the whole from one. Memory follows the distinct findings, not the number of shards.
 *
 * To the alias graph, each shard adds the storages of its new findings and then, while there is room, those from call
 * sites that no earlier shard had. The rest is counted as left out. Nodes get new ids.
 */
#pragma once

#include "analyzer/result/result.h"

typedef struct merge Merge;

/* Fills `result`, which must be empty and outlive the merge. */
Merge *merge_create(struct result *result);
void merge_destroy(Merge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merge, merge_destroy)

/* Takes parts of `shard`, which is fit only to be released afterwards. */
void merge_add(Merge *merge, struct result *shard);

/* Records that a shard is missing or empty. */
void merge_add_gap(Merge *merge, const char *message, const char *advice);

/* The set of ids of the graph's storage nodes that the findings name, as GSIZE_TO_POINTER(). */
GHashTable *findings_storage_nodes(const GPtrArray *findings);
