/* The functions of the CUDA runtime and driver that order work, and what a call of each means. */
#pragma once

#include "tracer/hosts/cuda/cuda.h"

/* The comments give the arguments, apart from the stream. */
enum cuda_effect {
    CUDA_NOTHING,
    CUDA_HIDES_WAITS, /* it can order work in a way that is not modelled */
    CUDA_LOOKS_UP,    /* name, &function; `option` is the flags */

    CUDA_CREATES_STREAM, /* &stream; `option` is the flags */
    CUDA_RECORDS_EVENT,  /* event; `option` is the flags */
    CUDA_WAITS_EVENT,    /* stream, event, flags */
    CUDA_DESTROYS_EVENT, /* event */
    CUDA_SYNCS_EVENT,    /* event */
    CUDA_QUERIES_EVENT,  /* event */
    CUDA_TIMES_EVENTS,   /* &time, event, event */
    CUDA_SYNCS_STREAM,
    CUDA_SYNCS_DEVICE,
    CUDA_SYNCS_ALL,

    CUDA_ALLOCATES_PINNED, /* &address, bytes */
    CUDA_PINS,             /* address, bytes */
    CUDA_UNPINS,           /* address */
    CUDA_FREES,            /* address */
    CUDA_COPIES,           /* to, from, bytes; `option` is the direction */
    CUDA_COPIES_TO_DEVICE, /* to, from, bytes */
    CUDA_COPIES_TO_HOST,   /* to, from, bytes */
    CUDA_COPIES_ROWS,      /* to; `option` is the direction */
    CUDA_COPIES_AND_WAITS, /* `option` is the direction */

    CUDA_LAUNCHES,
    CUDA_LAUNCHES_WITH_CONFIG, /* cudaLaunchConfig_t */

    CUDA_BEGINS_CAPTURE,
    CUDA_ENDS_CAPTURE,  /* stream, &graph */
    CUDA_COPIES_GRAPH,  /* &new, old */
    CUDA_UPDATES_GRAPH, /* target, source */
    CUDA_FORGETS_GRAPH, /* graph */
    CUDA_REPLAYS,       /* graph */
};

enum { CUDA_MOST_ARGUMENTS = 8 };

struct cuda_function {
    const char *name; /* without suffixes such as _v2 and _ptsz; a final * stands for anything */
    enum cuda_effect effect;
    /* Positions among the integer arguments, from 1. A stream at 0 is the default stream, and an option at 0 is 0. */
    uint8_t stream, option;
};

struct cuda_call {
    const struct cuda_function *function;
    bool is_per_thread; /* the default stream is the thread's own, and not the legacy stream */
    uint64_t arguments[CUDA_MOST_ARGUMENTS];
};

/* Fills in all but the arguments. False for a symbol that is not of interest. */
bool cuda_find_function(const char *symbol, struct cuda_call *ret);

static inline uint64_t cuda_argument(const struct cuda_call *call, unsigned position)
{
    return position ? call->arguments[position - 1] : 0;
}

bool cuda_is_followed(void);

/* These go around each call, once cuda_is_followed(). */
void cuda_before_call(const struct cuda_call *call);
void cuda_after_call(const struct cuda_call *call, bool has_succeeded);
