/* A trace as `run --trace` keeps it: the header and the records in one Zstandard frame, ended by RECORD_FINISH. */
#pragma once

#include <glib.h>
#include <stdio.h>

#include "trace/format.h"

#define ARCHIVE_SUFFIX TRACE_SUFFIX ".zst"

/* Makes `folder` ready for a new trace: it is created, and the traces of runs that have ended are removed. */
bool archive_prepare_folder(const char *folder, GError **error);

/* A failure, here or later, is kept until archive_finish(). */
struct archive *archive_create(const char *folder, const char *trace_name, const struct trace_header *header);

/* The record must be one that the decoder has accepted. */
void archive_add(struct archive *archive, union record_header header, const uint64_t *body);

/* Frees it. `problem` is NULL, or says why events are missing. */
bool archive_finish(struct archive *archive, const char *problem, GError **error);

/* Opens a file of a trace folder for writing, so that only its user can read it. `flags` are further ones for open().
 */
FILE *trace_open_private(const char *path, int flags);
