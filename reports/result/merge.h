/* Many results as one, such as a job's ranks or a pipeline's shards. Equal findings fold, and whatever kept one shard
 * from a verdict keeps the whole from one. Memory follows the distinct findings, not the number of shards.
 */
#pragma once

#include "reports/result/result.h"

typedef struct merge Merge;

Merge *merge_create(void);
void merge_destroy(Merge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merge, merge_destroy)

/* Takes parts of `shard`, which is fit only to be released afterwards. `name` is what messages call it. */
void merge_add(Merge *merge, json_t *shard, const char *name);

/* Records that the result cannot be whole. */
void merge_add_gap(Merge *merge, const char *message, const char *advice);

/* Owned by the merge. */
json_t *merge_result(const Merge *merge);
