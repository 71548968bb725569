/* Reports one node of a graph as an operation at the line that built it. Callers hold the host's lock. */
#pragma once

#include "tracer/hosts/ggml/library.h"

/* What is known of the call that computes a graph. */
struct graph_run {
    uint64_t stack; /* it stands in for an unknown builder's */
    bool is_serial; /* it uses one thread */
};

/* Whether the node only describes the memory of its first source. */
bool node_is_view(const ggml_tensor *tensor);

/* A bit for the index of each source whose elements the node reads or is a view of. */
unsigned node_inputs(const ggml_tensor *tensor);

/* The source that the node replaces in place, or NULL. */
const ggml_tensor *node_replaced(const ggml_tensor *tensor);

/*
 * Returns whether the node's operands may overlap or be stale. `residual` is NULL, or the source that it replaces
 * although a later node reads it.
 */
bool node_report(const ggml_tensor *tensor, const ggml_tensor *residual, struct graph_run run);
