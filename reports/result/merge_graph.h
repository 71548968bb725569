/* The alias graph of a merge. Each shard adds the storages of its new findings, and then, while there is room, those
 * from call sites that no earlier shard had. The rest is counted as left out. Nodes get new ids.
 */
#pragma once

#include "reports/result/result.h"

/* Fills `graph`, an empty object. */
struct graph_merge *graph_merge_create(json_t *graph);
void graph_merge_destroy(struct graph_merge *merge);

/* Takes nodes from the shard's `graph`, and points the `findings` that refer to them at their new ids. */
void graph_merge_add(struct graph_merge *merge, json_t *graph, const json_t *findings);
