/*
 * Observers: how the model tells the rules, and the alias graph, what happens.
 *
 * An observer is a set of hooks, all optional. The model calls each hook of every observer in the order of the list
 * that process_create() was given, and knows nothing else about them. An observer keeps its state in slots (slots.h),
 * and can ask to hear of writes to particular bytes (watchpoints.h).
 *
 * An operation is announced once it has ended, in this order:
 *
 *     before_write, on_pair      these two run earlier if the program waits for a verdict, as under --halt
 *     slot_type.on_access        for storages with such a slot
 *     on_operation               histories and `last_read` do not include this operation yet
 *     on_write, watchpoints      for each written operand, which then joins its alias set's history
 *     on_mark                    for views that the host saved during the operation
 */
#pragma once

#include "analyzer/model/model.h"
#include "trace/records.h"

/* A record of a kind that the model does not interpret. Its fixed fields are known to be there. */
struct observed_record {
    struct process *process;
    struct thread *thread;
    struct moment at; /* its site is that of the record's first stack, or an empty one */
    enum record_kind kind;
    const void *body;
    struct record_parts parts;
};

#define RECORD_BIT(kind) (UINT64_C(1) << (kind))

struct stream_access;
struct streams;

struct observer {
    /* For each operand that is about to be written. Only the operation itself may be consulted. */
    void (*before_write)(const struct operation *operation, const struct access *written);
    /* The same for two operands that may share a byte. `other` is read, or is written and comes later in the list. */
    void (*on_pair)(const struct operation *operation, const struct access *written, const struct access *other);

    /* For operations that have any of `operation_facts`, a set of enum operation_fact. 0 stands for all operations. */
    void (*on_operation)(const struct operation *operation);
    unsigned operation_facts;
    void (*on_write)(const struct operation *operation, const struct access *written);

    void (*on_mark)(struct process *process, struct view *view, const struct moment *at, const struct mark_record *mark,
                    const char *text);
    /* For the kinds in `record_kinds`, a set of RECORD_BIT(). */
    void (*on_record)(const struct observed_record *record);
    uint64_t record_kinds;

    /* The operation has returned a new view. Without a parent, it is the first of its storage. */
    void (*on_view_made)(const struct operation *operation, struct view *view);
    void (*on_view_released)(struct process *process, struct view *view);

    void (*on_storage_seen)(struct process *process, struct storage *storage);
    void (*on_storage_moved)(struct process *process, struct storage *storage);
    /* A view has come, gone or lost its name. `before` is what `reachable_bytes` was. */
    void (*on_reach_changed)(struct process *process, struct storage *storage, int64_t before);
    /* It still has its alias set and its slots. At the end of a trace, `process->is_over` is set. */
    void (*on_storage_released)(struct process *process, struct storage *storage);

    /* A stream, or the host beside streams, touches bytes; see streams.h. */
    void (*on_stream_access)(struct process *process, const struct streams *streams,
                             const struct stream_access *access);

    /* The program is done, and what it still holds is about to be cleaned up. Not called if the trace is cut short. */
    void (*on_exit)(struct process *process);
};

/* The rest is for the model: for each hook, the observers that have it, followed by NULL. */

enum { MOST_OBSERVERS = 31 };

#define OBSERVER_HOOKS(X)  \
    X(before_write)        \
    X(on_pair)             \
    X(on_operation)        \
    X(on_write)            \
    X(on_mark)             \
    X(on_record)           \
    X(on_view_made)        \
    X(on_view_released)    \
    X(on_storage_seen)     \
    X(on_storage_moved)    \
    X(on_reach_changed)    \
    X(on_storage_released) \
    X(on_stream_access)    \
    X(on_exit)

struct subscribers {
    bool want_every_operation;
#define X(hook) const struct observer *hook[MOST_OBSERVERS + 1];
    OBSERVER_HOOKS(X)
#undef X
};

#define FOR_EACH_SUBSCRIBER(each, process, hook) \
    for (const struct observer *const *(each) = (process)->subscribers->hook; *(each); (each)++)

#define NOTIFY(process, hook, ...)                 \
    FOR_EACH_SUBSCRIBER(subscriber, process, hook) \
    (*subscriber)->hook(__VA_ARGS__)
