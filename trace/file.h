/* What holds for the file of any trace, whether it is a ring, grows, or is compressed. */
#pragma once

#include <stdbool.h>

#include "trace/format.h"

/* NULL, or what is wrong with a trace's header. */
const char *trace_header_problem(const struct trace_header *header);

/* Whether the process that writes the file still has it. */
bool file_is_locked(int fd);
