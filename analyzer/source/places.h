/* From recorded frames to places: source lines, each with a judgement of whether it is the user's own. */
#pragma once

#include "analyzer/source/sites.h"

/* A struct frame_record with its texts interned. It has no padding, so it is hashed as bytes. */
struct frame {
    const char *place, *detail;
    uint64_t position, source_hash;
    uint32_t line, native;
};

struct places *places_create(const struct project *project, GHashTable *texts);
void places_destroy(struct places *places);

void places_add_source(struct places *places, const struct source_record *piece);

/* An array of struct place, innermost first. A native frame can give several. */
GPtrArray *places_of_frames(struct places *places, const struct frame *const *frames, size_t count);

/* The same place, as not the user's own. */
const struct place *places_disown(struct places *places, const struct place *place);

const struct place *places_nowhere(struct places *places);
