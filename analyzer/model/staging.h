/* Holds the operands and selections that a thread sends ahead of the BEGIN or END that they belong to. */
#pragma once

#include "analyzer/model/model.h"
#include "trace/operands.h"

/* These return false for records that make no sense, or for too many. */
bool staging_add_operands(struct thread *thread, struct operands operands);
bool staging_add_selection(struct thread *thread, const struct selection_record *record, size_t value_count);

/* The staged operands followed by `operands`. They stay valid until more are staged. */
struct operands staging_take_operands(struct thread *thread, struct operands operands);

struct selection *find_selection(const GPtrArray *selections, uint8_t parameter, uint32_t item);
