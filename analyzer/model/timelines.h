/*
 * Which of a process's threads have been ordered after which: vector clocks, as in ThreadSanitizer.
 *
 * A watched thread has a slot, and its clock says up to which epoch it has heard from each slot. An unwatched thread
 * has no epochs of its own but still passes on what it has heard.
 */
#pragma once

#include "analyzer/model/model.h"

enum { UNWATCHED = -1 };

struct clocks *clocks_create(void);
void clocks_destroy(struct clocks *clocks);

GArray *clock_create(void);

static inline uint32_t clock_epoch(const GArray *clock, int slot)
{
    return (guint)slot < clock->len ? g_array_index(clock, uint32_t, slot) : 0;
}

/* False if a new thread could not be watched, because too many are. */
bool clocks_apply(struct process *process, struct thread *thread, const struct sync_record *record);

/* Until then, every access is ordered before all later ones. */
bool clocks_have_several_threads(const struct clocks *clocks);
