/* Evidence for `snapshot`: the same bytes were collected at different moments, and an earlier entry is read. */
#pragma once

#include "tracer/python/holders/evidence.h"

/* Call it for each write that gets a look. */
void collections_notice_write(const struct route *route, struct write *write);

/* Has a bystander's watch remember the container that it lies in. */
void collections_note_container(struct watch *watch, const struct path *path);

/* Returns whether it has reported. */
bool collections_notice_read(const struct use *use);

/* How many entries from `first` on have a tensor with exactly these elements, themselves or as a record's field. */
int count_holding(PyObject *container, int first, const struct operand_record *bytes);
