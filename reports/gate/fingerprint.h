/* A name for a finding that outlives edits round it: "STEM:N".
 *
 * The stem hashes the rule, operation, file, function and the text of the line without its white space; no line
 * number, address or checkout folder. N counts findings with one stem from the top of the file.
 */
#pragma once

#include "reports/result/result.h"

/* The location's file or binary, without the folders that differ from machine to machine. */
const char *fingerprint_path(const json_t *location);

char *fingerprint_stem(const json_t *finding);

void fingerprints_assign(json_t *findings);

/* Appends `source` without its white space. */
void fingerprint_append_source(GString *key, const char *source);
