/*
 * When and under what name the analyzer is told of an array. All of it is guarded by the GIL.
 *
 * Most views are made for one operation and dropped, as in `a[1:] += b[:-1]`. So a new view waits here. If that is all
 * it is used for, it travels as a nameless operand and costs no record of its own. Any other is announced, with the
 * stack that made it, before the next operation is.
 */
#pragma once

#include "tracer/hosts/numpy/operators.h"

void deferred_views_start(void);
void deferred_views_after_fork(void);

/* Introduces the array, unless it is known or waits. */
void make_known(const struct array *array);

/* Describes the elements `part` of `array`, which has just been passed to an operation. NULL stands for all of it. */
void describe_operand(const struct array *array, const struct part *part, bool may_be_nameless,
                      struct operand_record *operand);

/* The array under whose name describe_operand() would report a part of this one. */
const struct array *name_of_operand(const struct array *array);

/* Call it until it returns false: an array may come with a base that is new too. */
bool describe_result(const struct numpy_operator *op, const struct array *array, struct operand_record *operand);

void note_view(const struct numpy_operator *op, const struct array *source, const struct array *view);

/* These announce the views that wait. The first spares those just described as nameless. */
void announce_views(void);
void announce_all_views(void);

/* For an array that ends. Returns whether it was waiting, and so was never announced. */
bool cancel_deferred(const struct array *array);

/* Whether only the operation that it has been passed to can ever see it. */
bool is_temporary(const struct array *array);
