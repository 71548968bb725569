/*
 * Leads from a bare address back to the view that it was taken from, with `data_ptr()`, `.ctypes` or `from_buffer()`.
 * The latest few are remembered, for as long as their storages live. All of it needs the GIL.
 */
#pragma once

#include "core/layout/layout.h"
#include "tracer/python/arrays.h"
#include "tracer/python/frames.h"
#include "tracer/record/operation.h"

/* The program takes the address of `object`, which may be anything. */
void addresses_remember(PyObject *object);

extern int remembered_count;

/* No process has memory below this, so smaller numbers need not be looked up. */
enum { LOWEST_ADDRESS = 1 << 16 };

struct remembered_view {
    const struct array_type *type;
    uint64_t view_lifeline, storage_lifeline;
    uint64_t time;
    struct python_place place;
    bool is_readonly;
    union operand_buffer buffer;
};

/* NULL if there is none. `is_guess_ret` says whether the address may as well have come from another view. */
const struct remembered_view *addresses_find(int64_t address, bool *is_guess_ret);

/* Says that a call has got its addresses. Those that are taken from now on are likelier to go to the next. */
void addresses_note_call(void);
