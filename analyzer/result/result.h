/* What an analysis gives, and what every report is made from. docs/result.md describes it as a file. */
#pragma once

#include "analyzer/result/document.h"
#include "analyzer/result/finding.h"

/* Rises when findings that used to be one are told apart. Results of 0.1.0 have none, which counts as 1. */
enum { IDENTITY_VERSION = 2 };

typedef struct result {
    GPtrArray *findings, *unchecked; /* struct finding */
    GHashTable *by_identity;         /* the set of both */
    json_t *document;                /* every other top-level key of the file */
    GHashTable *texts;               /* file name -> its text when it ran, where the tracer sent that */
} Result;

struct result *result_create(void);
void result_destroy(struct result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_destroy)

/* The finding with the identity of `like`. If there is none, finding_create() makes it of `size` bytes. */
struct finding *result_entry(struct result *result, const struct finding *like, size_t size);

/* Folds `occurrence` into its entry, and returns that. */
struct finding *result_add(struct result *result, const struct finding *occurrence);

/* An occurrence of a place that could not be checked. */
struct finding unchecked_at(const struct location *location, const char *kind, const char *message, const char *advice);

/* The findings, then the unchecked places. The list does not own them. */
GPtrArray *result_entries(const struct result *result);

/* For g_ptr_array_sort(): by file and line; or by level, then likelihood, then that. */
int findings_by_place(gconstpointer first, gconstpointer second);
int findings_by_urgency(gconstpointer first, gconstpointer second);
