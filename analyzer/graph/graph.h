/*
 * The alias graph of a whole run. Its size follows the program's text, not the length of the run: all storages that
 * one call stack allocates are one node, and so are all views that one call stack makes of one node.
 */
#pragma once

#include "analyzer/model/observer.h"

struct graph *graph_create(void);
void graph_destroy(struct graph *graph);

/* Builds the graph of `process->analysis`. */
extern const struct observer graph_observer;

/* Makes sure that the result has its node. Returns the node's id, or -1 if the graph is full. */
int64_t graph_cite_storage(struct process *process, struct storage *storage);
int64_t graph_cite_view(struct process *process, struct view *view);

/* The view has got its `variable`. */
void graph_view_named(struct process *process, struct view *view);

/* A new reference to the most telling part of it. */
json_t *graph_json(struct graph *graph);
