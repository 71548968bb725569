/*
 * How traces and reports name a process: by its program, and by the script or module if that is an interpreter. Other
 * arguments are left out, since they may hold passwords and tokens.
 *
 *     python -u -X dev train.py --token x    python train.py
 *     python -m pytest -k x                  python -m pytest
 *     sh -ec 'curl -H x'                     sh -c
 *     ./server --key x                       ./server
 */
#pragma once

#include <stddef.h>

enum { COMMAND_MAX_WORDS = 3 };

/* `arguments` ends with NULL. Returns how many `words` there are; they are constants, or point into the arguments. */
size_t command_public_words(char *const *arguments, const char *words[COMMAND_MAX_WORDS]);

/* Cuts a line down to those words, in place, and joins them by spaces. Each of its arguments ends with `separator`. */
void command_cut(char *line, size_t bytes, char separator);
