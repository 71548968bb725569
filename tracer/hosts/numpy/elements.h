/*
 * Gathers the reads and writes of an element loop, such as `for i in range(n): a[i] = a[i - 1] + 1`.
 *
 * One record for each would cost several times the access itself. So the first access of a line to an array is reported
 * as usual, and the following ones are collected for as long as nothing else is recorded. They then go into the trace
 * as one operation on exactly those elements, ahead of whatever record comes next, from any thread.
 *
 *     struct element_run *run = elements_find(array, op);
 *     if (run)
 *         elements_add(run, address);
 *     else
 *         report it as usual, then elements_start(array, op, use);
 *
 * All of it needs the GIL.
 */
#pragma once

#include "tracer/hosts/numpy/operators.h"

/* The address of the element that a key of plain integers names, or NULL. */
char *element_address(const struct array *array, PyObject *key);

/* The same for one integer that counts elements in row-major order. */
char *flat_element_address(const struct array *array, PyObject *key);

/* The open run of the current line on this array, or NULL. It lasts until Python code runs. */
struct element_run *elements_find(const struct array *array, const struct numpy_operator *op);

/* Whether a run that was found before Python code may have run is still this thread's, for the same access. */
bool elements_are_open(const struct element_run *run, const struct array *array, const struct numpy_operator *op);

void elements_add(struct element_run *run, const char *address);

/* Call it after elements_find() has found no run, and the access has been reported. */
void elements_start(const struct array *array, const struct numpy_operator *op, unsigned use);

void elements_after_fork(void);
