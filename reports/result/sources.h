/*
 * Copies the source lines that a result points at into it, so that later reports need no checkout. `sources` is the
 * result's key of that name: file, then line number, then text.
 *
 * Only results fresh from the analyzer are quoted. A stored result keeps its own quotes, and never makes us open a
 * file.
 */
#pragma once

#include "analyzer/result/result.h"

/* How many lines are quoted on each side of a finding. */
enum { CONTEXT_LINES = 3 };

typedef struct quoter Quoter;

/* Reads a file from `texts` (see struct result) or else from below `root`, once. Quotes go into `sources`. */
Quoter *quoter_create(const char *root, GHashTable *texts, json_t *sources);
void quoter_destroy(Quoter *quoter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Quoter, quoter_destroy)

/* Replaces the finding's locations by ones that know their source. */
void quoter_quote(Quoter *quoter, struct finding *finding);

/* The same for a whole result, with its graph. Also sets "root". */
void sources_quote(struct result *result, const char *root);

/* Quotes `text` as the line that lies `distance` below the location, unless that is quoted already. */
void sources_add_line(json_t *sources, const struct location *location, int distance, const char *text);

/* Adds the lines of `more` that are not quoted yet. */
void sources_merge(json_t *sources, json_t *more);

/* The quoted line that lies `distance` below the location, or NULL. */
json_t *sources_find(const json_t *sources, const struct location *location, int distance);

/* Its text, or "". */
const char *sources_line(const json_t *sources, const struct location *location, int distance);

/* Appends a line without its white space, which formatters change, and then a line break. */
void sources_append_squeezed(GString *text, const char *line);
