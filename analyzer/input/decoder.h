/* Turns the records of one process's trace into calls on the model. Nothing in a record is trusted. */
#pragma once

#include "analyzer/analysis.h"

struct decoder *decoder_create(struct analysis *analysis, const struct trace_identity *identity);

/* False if the record makes no sense, or memory has run out. No more may then be given. */
bool decoder_apply(struct decoder *decoder, union record_header header, const uint64_t *body);

/* After that: why, and at which record. Interned. */
const char *decoder_problem(const struct decoder *decoder);

/* Adds the process to the analysis, and frees the decoder. `problem` is NULL, or says why events are missing. */
void decoder_finish(struct decoder *decoder, const char *problem);
