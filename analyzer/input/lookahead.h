/*
 * Once the live objects outgrow the processor's caches, each record waits for a chain of fetches: an id, its object,
 * that one's history. Fetching each link for many records at once lets those waits overlap. It changes nothing else.
 */
#pragma once

#include "analyzer/model/model.h"

/* `words` are the records that come next, whole or not. Returns after how many words to call it again. */
size_t look_ahead(const struct process *process, const uint64_t *words, size_t count);
