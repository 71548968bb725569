/*
 * Tensors made by from_numpy(), frombuffer() and from_dlpack() keep their owner alive, but neither obey its read-only
 * flag nor stop it from moving its bytes. The owner is remembered, so that each use can be checked against it.
 */
#pragma once

#include "core/support/hot_paths.h"
#include "trace/format.h"

/* Adds STORAGE_READONLY and STORAGE_GONE to an operand over borrowed memory, as they apply. */
OUT_OF_LINE void borrowed_check(struct operand_record *operand);

void borrowed_forget(const char *storage);
