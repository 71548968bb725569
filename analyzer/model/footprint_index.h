/*
 * Finds, among many regions, those that may share a byte with a given one. Slices of one array are told apart in
 * logarithmic time, even where their spans cross. A zeroed index is empty, and an empty one holds no memory.
 *
 * Most entries come and go with no search in between, so a new one only joins a list. A search sorts a long list into a
 * balanced tree first, in which each node has the footprint of all that is below it.
 */
#pragma once

#include <glib.h>

#include "analyzer/model/footprint.h"

/* Embed it in what is indexed. The region must not change while it is in an index. */
struct index_entry {
    struct region region;
    struct index_node *node; /* NULL while it is in the list */
    struct index_entry *prev, *next;
};

struct footprint_index {
    struct index_entry *unsorted;
    size_t unsorted_count;
    struct index_node *root;
    uint64_t nodes_made;
};

void index_add(struct footprint_index *index, struct index_entry *entry);
void index_remove(struct footprint_index *index, struct index_entry *entry);

/* These replace the contents of `found` with entries, among which are all that meet `region`; or all that equal it. */
void index_find_meeting(struct footprint_index *index, struct region region, GPtrArray *found);
void index_find_equal(struct footprint_index *index, struct region region, GPtrArray *found);
