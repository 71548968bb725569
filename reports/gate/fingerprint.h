/*
 * A finding's identity in a form that outlives edits around it: "STEM:N".
 *
 * The stem is a hash of the identity (analyzer/result/finding.h) in which each location is its file, its function and
 * the text of its line without white space: no line number, address or checkout folder. N counts the findings with one
 * stem from the top of the file.
 */
#pragma once

#include "analyzer/result/result.h"

/* The location's file or binary, without what differs from machine to machine or from run to run. */
const char *fingerprint_path(const struct location *location);

/* The message of an unchecked place, without the folders of the files that it names. To be freed. */
char *fingerprint_message(const struct finding *unchecked);

/* `version` is an IDENTITY_VERSION. Version 1 knows only the rule, the operation and the location. */
uint64_t fingerprint_stem(const struct finding *finding, int64_t version);

/* Also sorts `entries` by place. */
void fingerprints_assign(GPtrArray *entries);
