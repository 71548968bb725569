/*
 * A function that fails returns NULL or false, changes nothing, and leaves the reason with the calling thread.
 *
 * A function that is given a NULL tensor or storage fails too and keeps the earlier reason. So a sequence of calls
 * needs one check, at its end, and the message names the call that went wrong:
 *
 *     SS_AUTO struct ss_tensor *row = ss_select(matrix, 0, 7);
 *     SS_AUTO struct ss_tensor *head = ss_slice(row, 0, 0, 2, 1);
 *     if (!ss_fill(head, 0))
 *         fprintf(stderr, "%s\n", ss_error_message());
 */
#ifndef STRIDESCOPE_ERROR_H
#define STRIDESCOPE_ERROR_H

#include <stridescope/layout.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ss_error {
    SS_OK,
    SS_ERROR_ARGUMENT, /* a value that is never valid, such as a step of 0 */
    SS_ERROR_BOUNDS,   /* a dimension, an index or a view lies outside what it refers to */
    SS_ERROR_SHAPE,    /* shapes do not fit together */
    SS_ERROR_LAYOUT,   /* the strides or the alignment do not allow this view */
    SS_ERROR_DTYPE,    /* dtypes differ, are not supported, or cannot hold a value */
    SS_ERROR_OVERFLOW, /* a size does not fit 64 bits, or the rank exceeds SS_MAX_RANK */
    SS_ERROR_DEVICE,   /* the elements are not in the CPU's memory */
    SS_ERROR_READONLY, /* the storage was borrowed read-only */
    SS_ERROR_MEMORY,   /* an allocation failed */
    SS_ERROR_OUTPUT,   /* a stream could not be written */
};

/* The kind of this thread's latest failure. Like errno, it is not reset by success. */
SS_API enum ss_error ss_error_code(void);

/* That failure in words, or "". The text is valid until this thread's next failure. */
SS_API const char *ss_error_message(void);

/* Forgets that failure. */
SS_API void ss_error_clear(void);

#ifdef __cplusplus
}
#endif

#endif
