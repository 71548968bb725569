/* Reads the records of one stored trace, plain or compressed, and checks that they are whole. */
#pragma once

#include <glib.h>

#include "trace/format.h"

typedef struct trace_reader TraceReader;

/* The paths of the traces in a folder, in the order in which their processes began. */
GPtrArray *trace_list(const char *folder, GError **error);

/* Fails if the file is no trace, or not one that this version can read. */
struct trace_reader *trace_reader_open(const char *path, GError **error);
void trace_reader_close(struct trace_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceReader, trace_reader_close)

const struct trace_identity *trace_reader_identity(const struct trace_reader *reader);

/* The next record's body, valid until the next call; or NULL at the end. */
const uint64_t *trace_reader_next(struct trace_reader *reader, union record_header *header);

/* After the end: NULL, or why events are missing. */
const char *trace_reader_problem(const struct trace_reader *reader);

/* How much of the file has been read. */
uint64_t trace_reader_bytes(const struct trace_reader *reader);
