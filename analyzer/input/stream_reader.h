/* Reads the records of one stored stream, plain or compressed, and checks that they are whole. */
#pragma once

#include <glib.h>

#include "tracer/events.h"

#define TRACE_IS_DAMAGED "its trace is damaged"

typedef struct stream_reader StreamReader;

/* Fails if the file is no stream, or not one that this version can read. */
struct stream_reader *stream_reader_open(const char *path, GError **error);
void stream_reader_close(struct stream_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StreamReader, stream_reader_close)

const struct stream_identity *stream_reader_identity(const struct stream_reader *reader);

/* The next record's body, valid until the next call; or NULL at the end. */
const uint64_t *stream_reader_next(struct stream_reader *reader, union record_header *header);

/* The words that have been read after that record. Their ids are as they will be, but nothing has been checked. */
const uint64_t *stream_reader_upcoming(const struct stream_reader *reader, size_t *count_ret);

/* After the end: NULL, or why events are missing. */
const char *stream_reader_problem(const struct stream_reader *reader);

/* How much of the file has been read. */
uint64_t stream_reader_bytes(const struct stream_reader *reader);
