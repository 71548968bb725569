/*
 * The file behind a process's stream. No descriptor is kept, since programs close descriptors that they did not open.
 * Everything here may change errno.
 */
#pragma once

#include <limits.h>

#include "tracer/events.h"

struct stream_file {
    struct stream_header *header;
    size_t mapped_bytes;
    uint64_t allocated_words;
    bool halts;
    char path[PATH_MAX];
};

/* On failure, leaves word that this process went unrecorded. */
bool stream_file_create(struct stream_file *file);

/* Makes a growing stream hold at least `words`. Returns 0 or an errno. */
int stream_file_grow(struct stream_file *file, uint64_t words);

void stream_file_wake_analyzer(const struct stream_file *file);

/* Waits until the analyzer has consumed the ring up to `position`. False if it never will. */
bool stream_file_await(const struct stream_file *file, uint64_t position);
