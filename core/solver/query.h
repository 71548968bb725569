/*
 * Overlap questions as text. A view is `offset:itemsize:sizes:strides`, in bytes, with comma-separated lists that are
 * empty for a 0-d view. A query is the line `FAMILY pair VIEW VIEW [LABEL]` or `FAMILY self VIEW - [LABEL]`.
 *
 * The parsers return NULL, or a static text that says what is wrong.
 */
#pragma once

#include <stridescope/overlap.h>

/* A layout with its arrays. It points into itself, so it cannot be copied. */
struct parsed_view {
    struct ss_layout layout;
    int64_t sizes[SS_MAX_RANK], strides[SS_MAX_RANK];
};

struct query {
    const char *family; /* points into the line; NULL if the line is blank */
    int view_count;
    struct parsed_view views[2];
    enum ss_verdict label; /* SS_UNDECIDED if there is none */
};

/* Accepts only layouts that ss_layout_span() accepts. */
const char *ss_view_parse(const char *text, struct parsed_view *ret);

/* Cuts `line` into its fields. Tolerates a byte order mark, a line ending, quotes and keywords in any letter case. */
const char *ss_query_parse(char *line, struct query *ret);

const char *ss_verdict_name(enum ss_verdict verdict);
