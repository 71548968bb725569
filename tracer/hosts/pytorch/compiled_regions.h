/*
 * The regions that torch.compile has compiled, while they run. What generated code does is located where the program
 * called the region, since nobody can fix a line of a generated file.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For the RecordFunction labels of any kind that begin and end. */
void compiled_regions_enter(const char *record);
void compiled_regions_leave(const char *record);

/* The stack for an operation that `frame` makes, inside a region or not. */
uint64_t compiled_regions_stack(const void *frame);

/* python/inductor.c: the graphs whose kernels go round the dispatcher. */
void hook_inductor(void);
