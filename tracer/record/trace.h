/*
 * Appends records to this process's stream, from any thread, without a lock. The stream is made by the first record,
 * so a process that uses no host leaves nothing. When recording fails it stops for good and the program runs on.
 * Nothing here changes errno.
 */
#pragma once

#include "core/support/hot_paths.h"
#include "trace/format.h"

/* Returns the position after the record, or 0 if nothing is being recorded. `body` holds whole words. */
uint64_t trace_append(enum record_kind kind, unsigned flags, const void *body, size_t words);

/* A record of a fixed part followed by texts. NULL counts as empty, and overlong texts are cut. */
void trace_append_texts(enum record_kind kind, const void *fixed, size_t fixed_bytes, const char *const *texts,
                        size_t count);

/* For records that only mean something after earlier ones, such as releases: a forked child has none at first. */
bool trace_is_open(void);

/* NULL, or writes the records that a host has held back, which must come before any other. It clears this pointer. */
extern void (*_Atomic trace_flush_deferred)(void);

/* Changes with each record, of any thread. */
uint64_t trace_position(void);

bool trace_halts(void);

/* Waits for the analyzer to judge the record that ends at `position`. True if the program must stop. */
RARE bool trace_verdict_is_halt(uint64_t position);

/* Threads are numbered from 1, when they are spawned or when they first write. */
uint32_t trace_thread(void);
uint32_t trace_new_thread(void);
uint32_t trace_thread_count(void);
void trace_become_thread(uint32_t number);

void trace_after_fork(void);
