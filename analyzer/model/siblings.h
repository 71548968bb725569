/*
 * Finds the live views of a storage that may share bytes with one of them. That is seldom asked, so a storage gets an
 * index only once it is, and only if it has many views.
 */
#pragma once

#include "analyzer/model/model.h"

/* Replaces the contents of `found` with views, among which are all that meet `view`. */
void siblings_find(struct process *process, const struct view *view, GPtrArray *found);

/* For a storage whose `views_are_indexed`: a view has become live, or has been released. */
OUT_OF_LINE void siblings_add(struct process *process, struct view *view);
OUT_OF_LINE void siblings_remove(struct process *process, const struct view *view);
