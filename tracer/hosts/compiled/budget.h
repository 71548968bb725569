/*
 * Keeps many short calls cheap. Nothing here reads a clock, so a program gets the same checks on each run.
 * docs/compiled.md states these bounds for users.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What is remembered of one line's calls of one function, with one kind of layouts, in one test. */
struct call_site {
    uint64_t key;
    int64_t credit;     /* bytes that calls which are nothing new may still compare */
    int64_t spent;      /* bytes that new ones have compared */
    bool knows_strides; /* a call has changed bytes that it could not have found without them */
};

/* An entry can be given to another site at any time, so it serves as a hint only. */
struct call_site *budget_site(uint64_t key);

/* Whether a call may compare `bytes`. `context` stands for its call stack and the storages of its operands. */
bool budget_allows(struct call_site *site, uint64_t context, uint64_t bytes);

/*
 * How often an event with this signature has come before, since anything else was recorded. From MOST_IDLE_REPEATS on
 * it tells the analyzer nothing new and may be left out. Call budget_note_recorded() after recording one.
 */
enum { MOST_IDLE_REPEATS = 16 };
uint64_t budget_count_repeat(uint64_t signature);
void budget_note_recorded(void);
