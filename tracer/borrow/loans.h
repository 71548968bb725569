/*
 * A loan is a storage over memory that the program allocated itself, as from ss_borrow() or from_blob(). Its host does
 * not learn when that memory is freed. This module does, and marks the storage, so that its next use is `stale`.
 *
 *     if (the operand's storage is borrowed from the program)
 *         loan_see(operand, caller);     before each operation that has it, the one that makes it included
 *     loan_end(storage id, data);        when the storage is released
 *
 * A loan belongs to one storage and not to an address, so memory that is allocated there again is not affected.
 */
#pragma once

#include "core/support/hot_paths.h"
#include "trace/format.h"
#include "tracer/stack/stack.h"

/*
 * Begins the loan if it is new, and returns whether its memory has been released. The operand's storage must have an
 * id; memory on a device is passed over.
 */
OUT_OF_LINE bool loan_see(const struct operand_record *operand, struct caller caller);

/*
 * The same for a host that does not see its own storage end: when the bytes are freed, the storage is released. The
 * storage's id must follow from its address.
 */
void loan_see_owned(const struct operand_record *operand);

/* Quick for a storage that is no loan. */
void loan_end(const void *id, const void *data);

void loans_after_fork(void);
