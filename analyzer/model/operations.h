/*
 * Puts a thread's operations together from their records, and announces each once it has ended: only then are
 * its results known, the real layout of a resized output, and that the host did not refuse it.
 */
#pragma once

#include "analyzer/model/staging.h"

struct calls *calls_create(void);
void calls_destroy(struct calls *calls);

/* Those that return a bool return false for records that make no sense. */

/* `at` lacks only its time. `flags` are enum begin_flag. */
bool calls_begin(struct process *process, struct thread *thread, struct moment at, unsigned flags,
                 struct operands operands);
bool calls_end(struct thread *thread, struct operands results);
void calls_refuse(struct thread *thread);

/* The innermost operation that is under way, or NULL. */
const struct operation *calls_innermost(const struct thread *thread);

/* Judges what was under way when the process ended: its writes may be what ended it. */
void calls_finish(struct thread *thread);

void calls_mark(struct process *process, struct thread *thread, struct moment at, const struct mark_record *mark,
                const struct operand_record *operand, const char *text);
