/*
 * The moments at which the model calls the rules. rules.c passes each on to the rules that care, in the right order.
 * A rule sees the model only, never a host.
 */
#pragma once

#include "analyzer/model/model.h"

/* An operation has ended. */
void rules_judge(struct operation *operation);

/* Only the rules that need nothing but the operation itself, which may still be waiting to write. */
void rules_judge_alone(struct operation *operation);

void rules_view_born(const struct operation *operation, struct view *view);
void rules_view_kept(struct process *process, struct view *view, const struct moment *at, uint64_t ticket);
void rules_mark(struct process *process, struct view *view, const struct moment *at, const struct mark_record *mark,
                const char *text);
void rules_recalls_end(struct thread *thread);
void rules_reach_changed(struct process *process, struct storage *storage);
void rules_storage_born(struct process *process, const struct storage *storage);
void rules_storage_released(struct process *process, struct storage *storage);

/* The program is done, and what it still holds is about to be cleaned up. */
void rules_exiting(struct process *process);
