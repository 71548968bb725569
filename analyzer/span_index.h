/*
 * Finds, among many spans of addresses, those that meet a given one.
 *
 * Most entries come and go with no search in between, so a new one only joins a list; a search sorts the list into a
 * tree first. A zeroed index is empty.
 */
#pragma once

#include <glib.h>
#include <stridescope/layout.h>

/* Embed it in what is indexed. The span must not change while it is in an index. */
struct span_entry {
    struct ss_span span;
    GList link; /* `data` is set while it is in the list */
};

struct span_index {
    GQueue unsorted;
    GTree *tree;
    uint64_t size_classes; /* bit n: the tree has held a span of at most 2^n bytes, and more than half that */
};

void span_index_add(struct span_index *index, struct span_entry *entry);
void span_index_remove(struct span_index *index, struct span_entry *entry);

/* For an index that has been emptied. */
void span_index_clear(struct span_index *index);

/* Replaces the contents of `found` with the entries that meet `span`. */
void span_index_search(struct span_index *index, struct ss_span span, GPtrArray *found);
