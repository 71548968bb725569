/* Keeps children traced, whatever environment they are given. */
#pragma once

void children_start(void);

/* Calls `visit` with each NAME=VALUE that a child needs and that this process's own environment has lost. */
void children_visit_missing_variables(void (*visit)(const char *entry, void *context), void *context);
