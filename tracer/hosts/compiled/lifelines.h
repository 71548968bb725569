/* Tells whether a view or storage that the analyzer knows has ended, without keeping it alive. Needs no lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A token for the view or storage that has this id now. A later one with the same id gets another. */
uint64_t lifeline_attach(uint64_t id);

/* It may be false too early, when the table is crowded. */
bool lifeline_holds(uint64_t token);
