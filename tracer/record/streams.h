/* What hosts call to report streams, events and graphs. trace/streams.h says what each action means. */
#pragma once

#include "trace/streams.h"
#include "tracer/record/trace.h"

static inline void report_stream(struct stream_record record)
{
    trace_append(RECORD_STREAM, 0, &record, sizeof record / sizeof(uint64_t));
}

/* For STREAM_DEFINE and STREAM_HIDE. */
static inline void report_stream_texts(struct stream_record record, const char *const *texts, size_t count)
{
    trace_append_texts(RECORD_STREAM_TEXT, &record, sizeof record, texts, count);
}
