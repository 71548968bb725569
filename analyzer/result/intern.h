/*
 * Values that are stored once and never change or go away, so that results can share and copy them by pointer. Equal
 * values are the same pointer. Their number follows the program's text, not the length of the run.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `data` must have no padding. */
const void *intern_bytes(const void *data, size_t size);

/* As valid UTF-8, with U+FFFD for other bytes. NULL gives "". */
const char *intern_text(const char *bytes);

/* Sizes, strides or an index. */
struct numbers {
    size_t count;
    int64_t values[];
};

const struct numbers *intern_numbers(const int64_t *values, size_t count);
