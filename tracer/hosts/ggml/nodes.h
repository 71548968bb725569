/* Reports one node of a graph as an operation at the line that built it. Callers hold the host's lock. */
#pragma once

#include "tracer/hosts/ggml/library.h"

/* Whether the node only describes the memory of its first source. */
bool node_is_view(const ggml_tensor *tensor);

/* The source at `index`, if there is one and the node reads its elements or is a view of them. */
const ggml_tensor *node_input(const ggml_tensor *tensor, int index);

/* The source that the node replaces in place, or NULL. */
const ggml_tensor *node_replaced(const ggml_tensor *tensor);

/*
 * Returns whether anything in the node is doubtful. `residual` is NULL, or the source that it replaces although a
 * later node reads it. `graph_stack` stands in for an unknown builder's.
 */
bool node_report(const ggml_tensor *tensor, const ggml_tensor *residual, uint64_t graph_stack);
