/*
 * The calling thread's Python stack, read straight from its frames. No other thread changes those, so the GIL is not
 * needed. On a Python whose frames are unknown, every stack is empty.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void python_stack_attach(void);

/* NULL if Python does not know this thread. */
const void *python_thread(void);

/* The innermost frame of `thread`, or NULL. */
const void *python_frame(const void *thread);

/* The calling thread's, found faster. Needs the GIL. */
const void *python_running_frame(void);

/* A word that differs for as long as `thread` runs Python code that the current C code has called. */
const void *const *python_entry_word(const void *thread);

/* A code object, and an offset into its bytecode. */
struct python_place {
    void *code;
    int offset;
};

/* Where `frame` is. It may be NULL. */
struct python_place python_place(const void *frame);

/* Whether the path of its file has that ending, which is ASCII. `frame` may be NULL. */
bool python_frame_is_in(const void *frame, const char *path_ending);

/* `frame` or the nearest of its callers whose file is not inside; or NULL. Needs the GIL. */
const void *python_frame_outside(const void *frame, bool (*is_inside)(const char *file));

/* Whether this thread is running the body of a module in `folder`, other than a main program. */
bool python_is_importing(const char *folder);

/* The id of the stack from `frame` outwards, defined in the stream; 0 for an empty one. */
uint64_t python_stack_from(const void *frame);

static inline uint64_t python_stack(void)
{
    return python_stack_from(python_frame(python_thread()));
}

/* For a stack that has native frames too: its Python part as a hash, and as a list of defined frames. */
uint64_t python_stack_hash(const void *frame);
size_t python_define_frames(const void *frame, uint64_t *ids, size_t capacity);
