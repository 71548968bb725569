/* Finds what is linked into the program itself and not exported, by the symbol table in its file. */
#pragma once

#include <stddef.h>

/* The address of a variable of the program, or else of one that a library exports; or NULL. `bytes` may be NULL. */
void *program_symbol(const char *name, size_t *bytes);
