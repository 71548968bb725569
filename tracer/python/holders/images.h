/*
 * A copy of the bytes around a write, taken just before it. It tells later whether the values that somebody reads have
 * really changed: a write may store what was there, or be undone, as in a finite difference.
 */
#pragma once

#include "trace/format.h"

struct image;

/* Of a large operand, only the start is copied. NULL if the bytes cannot be read, or too many are held already. */
struct image *image_take(const struct operand_record *written);
void image_free(struct image *image);

/* Whether an element of a live tensor differs from the copy by more than rounding. */
bool image_differs(const struct image *image, const struct operand_record *tensor);

/* Whether the elements of `written` held no data yet: all 0, all -1 or all NaN. */
bool image_is_blank(const struct image *image, const struct operand_record *written);
