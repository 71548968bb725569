/* Questions about layouts and operands that the rules share, all answered through the exact solver. */
#pragma once

#include "analyzer/model/model.h"
#include "core/layout/layout.h"

/* Whether their layouts are identical at their addresses, and on one device. */
bool views_are_identical(const struct view *a, const struct view *b);

/* True only if every byte of `inner` is surely one of `outer`. */
bool view_covers(const struct view *outer, const struct view *inner);

/* Whether two views could share a byte at all, judging by their storages and spans. */
bool views_may_meet(const struct view *a, const struct view *b);

enum ss_verdict views_meet(const struct view *a, const struct view *b, struct ss_witness *witness);

/* By the selected elements where those are known, and by the whole layout where not. */
enum ss_verdict accesses_meet(const struct access *a, const struct access *b, struct ss_witness *witness);

/* True only if both surely touch one byte, even where it is unknown which elements a partial one touches. */
bool accesses_surely_meet(const struct access *a, const struct access *b, struct ss_witness *witness);

/* Whether it touches only some elements, and it is unknown which. */
bool access_is_inexact(const struct access *access);

guint piece_count(const struct selection *selection);

/* Calls `visit` with each piece of a selection, at its address, while that returns SS_DISJOINT. */
enum ss_verdict for_each_piece(const struct access *access,
                               enum ss_verdict (*visit)(const struct ss_layout *piece, void *context), void *context);

/* An index of `layout` whose element holds `byte`. */
bool layout_index_of(const struct ss_layout *layout, int64_t byte, int64_t *index);
