/* Writes parts of a result as JSON that is inert inside a <script> element, and says each repeated thing once.
 *
 * Frames, stacks and source lines go into one array, the pool. The values of "location", "made_at", "made_in",
 * "inside", "victim" and "stack" become indices into it, as do the frames of a stack. A location gains "excerpt":
 * [[line number, index of its text]]. Very long texts lose their end, and very deep stacks their middle.
 */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

typedef struct pool Pool;

/* `sources` must outlive the pool. */
Pool *pool_create(const json_t *sources);
void pool_destroy(Pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pool, pool_destroy)

/* Appends `value` to `out`. If `out` and the pool would then exceed `limit` bytes together, changes neither. */
bool pool_write(Pool *pool, GString *out, const json_t *value, size_t limit);

size_t pool_texts_cut(const Pool *pool);

/* The pool's entries, with commas between them. */
const GString *pool_entries(const Pool *pool);
