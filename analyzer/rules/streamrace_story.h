/* Describes a streamrace: both accesses, the waits around them, and the call that is missing. */
#pragma once

#include "analyzer/model/streams.h"

/* Both touch `byte`. */
void streamrace_report(struct process *process, const struct streams *streams, const struct stream_access *earlier,
                       const struct stream_access *later, int64_t byte);
