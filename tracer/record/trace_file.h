/*
 * The file behind a process's stream. No descriptor is kept, since programs close descriptors that they did not open.
 * Everything here may change errno.
 */
#pragma once

#include <limits.h>

#include "trace/format.h"

struct trace_file {
    struct trace_header *header;
    size_t mapped_bytes;
    uint64_t allocated_words;
    bool halts;
    char path[PATH_MAX];
};

/* One thread at a time. On failure, leaves word that this process went unrecorded. */
bool trace_file_create(struct trace_file *file);

/* Makes a growing stream hold at least `words`. Returns 0 or an errno. */
int trace_file_grow(struct trace_file *file, uint64_t words);

void trace_file_wake_analyzer(const struct trace_file *file);

/* Waits until the analyzer has consumed the ring up to `position`. False if it never will. */
bool trace_file_await(const struct trace_file *file, uint64_t position);
