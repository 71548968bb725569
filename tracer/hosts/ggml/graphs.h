/* Reports what is done with tensors: the graphs that are computed, and transfers. Callers hold the host's lock. */
#pragma once

#include "tracer/hosts/ggml/library.h"

/* `stack` is that of the call which computes the graph. */
void graph_report(void *graph, uint64_t stack);

/* A copy between some bytes of a tensor and the program's memory. */
void transfer_report(const char *name, const ggml_tensor *tensor, unsigned use, size_t bytes, uint64_t stack);
