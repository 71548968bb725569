/*
 * Views that the tracer names itself, for saves that no tensor object lasts through. Under saved-tensor hooks, backward
 * gets another object than forward saved, and only the storage and the layout are the same. Such a view ends with its
 * storage, or when the storage has too many.
 */
#pragma once

#include "trace/format.h"

/* Each `series` has its own view of a layout. These put its id into `operand`, or return false if there is none. */
bool saved_views_add(struct operand_record *operand, uint64_t series);
bool saved_views_find(struct operand_record *operand, uint64_t series);

/* Ends the storage's views. */
void saved_views_forget(const char *storage);
