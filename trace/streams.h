/*
 * Records about streams: queues whose work runs later, in order, beside the host and beside other streams.
 *
 * An event marks a point in a stream. Work is ordered across streams only where a stream, or the host, waits for such a
 * point. A stream can also be captured: its work then goes into a graph, and runs each time that the graph is replayed.
 * Streams, events and graphs are named by any number but 0, such as the host's handle.
 */
#pragma once

#include <stdint.h>

enum stream_action {
    /* These two are the kinds of RECORD_STREAM_TEXT. */
    STREAM_DEFINE, /* texts: its name, and the host's calls in the order of enum stream_call. Any may be empty. */
    STREAM_HIDE,   /* from here on, waits may be missing from the trace. The text says why. */

    /* The thread's next END, or whole BEGIN, is of an operation that touches the memory of `device` on `stream`. */
    STREAM_QUEUE,
    /* A copy on `stream` reads, or writes, `value` bytes of host memory at `object`. */
    STREAM_COPY_FROM,
    STREAM_COPY_TO,
    /* Only copies of pinned memory run later. Any other is done with its host memory when it returns. */
    STREAM_PIN, /* `value` bytes at `object` */
    STREAM_UNPIN,

    STREAM_RECORD_EVENT, /* the event `object` now stands for the work that `stream` has so far */
    STREAM_WAIT_EVENT,   /* `stream` waits for it */
    STREAM_FORGET_EVENT,
    /* The host has seen that this work is done. */
    STREAM_SYNC_EVENT,
    STREAM_SYNC_STREAM,
    STREAM_SYNC_DEVICE, /* that of all streams of `device`; 0 stands for all devices */

    STREAM_BEGIN_CAPTURE,
    STREAM_END_CAPTURE, /* into the graph `object`, or 0 if the capture failed */
    STREAM_COPY_GRAPH,  /* the graph `object` becomes what the graph `value` is */
    STREAM_FORGET_GRAPH,
    STREAM_REPLAY, /* the graph `object` runs on `stream` */
    /* Between these, as during a capture, new storages get memory that stays reserved for graphs after they end. */
    STREAM_BEGIN_POOL,
    STREAM_END_POOL,
};

enum stream_flag {
    /* For DEFINE. A barrier stream and the blocking streams of its device wait for each other's earlier work. */
    STREAM_IS_BARRIER = 1 << 0,
    STREAM_IS_BLOCKING = 1 << 1,
    /* For QUEUE. */
    STREAM_MUST_BE_DEFINED = 1 << 2, /* if not, unseen code made it, and may wait for it too */
    STREAM_IS_PRIVATE = 1 << 3,      /* the host chose the stream, and the program waits through a handle */
    STREAM_ONLY_READS = 1 << 4,      /* it is not known whether the operation's writes happen in this process */
    STREAM_ONLY_ALLOCATES = 1 << 5,  /* it leaves its results uninitialised */
    /* For RECORD_EVENT and WAIT_EVENT: in a capture, this happens at each replay. */
    STREAM_IS_EXTERNAL = 1 << 6,
    /* For SYNC_EVENT: an allocator asked, and the work happened to be done. That only makes it safe to reuse memory. */
    STREAM_BY_ALLOCATOR = 1 << 7,
};

/* How a host's users supply missing order, for the advice in findings. */
enum stream_call {
    STREAM_CALL_WAIT,   /* one stream waits for another */
    STREAM_CALL_SYNC,   /* the host waits for a stream */
    STREAM_CALL_KEEP,   /* memory is not reused until a stream is done with it */
    STREAM_CALL_FINISH, /* the program waits for work on a private stream */
    STREAM_CALL_COUNT,
};

/* Fields that an action does not mention are 0. */
struct stream_record {
    uint16_t action, flags;
    uint16_t device; /* type << 8 | index, with the numbers of struct operand_record */
    uint16_t unused;
    uint64_t stack, stream, object, value;
};
