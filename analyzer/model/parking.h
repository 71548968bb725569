/*
 * Parking: a program may hold a million arrays that it seldom touches, as a data set does. While there are very many, a
 * storage that has been idle, and of which nothing is remembered but its one view, is packed into a quarter of the
 * room. It is unpacked as soon as its id or its bytes come up.
 *
 * Observers do not notice: what has a slot, a watchpoint or a reference is never parked.
 */
#pragma once

#include "analyzer/model/model.h"

/* Parks what it can. Call it only between two records. */
RARE void park_idle_storages(struct process *process);

size_t parked_count(const struct process *process);

/* Call it before searching the alias sets. */
OUT_OF_LINE void unpark_meeting(struct process *process, struct ss_span span);

/* For the end of a process: unparks everything, one storage at a time, and hands each to `release`. */
void unpark_all(struct process *process, void (*release)(struct process *process, struct view *view));
