/* Reports what is done with tensors: the graphs that are computed, and transfers. Callers hold the host's lock. */
#pragma once

#include "tracer/hosts/ggml/nodes.h"

void graph_report(void *graph, struct graph_run run);

/* A copy between some bytes of a tensor and the program's memory. */
void transfer_report(const char *name, const ggml_tensor *tensor, unsigned use, size_t bytes, uint64_t stack);
