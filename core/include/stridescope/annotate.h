/*
 * Tells stridescope what a tensor library does. Header only: there is nothing to link.
 *
 * A library describes each operation before it runs, and says when a view or a storage ends:
 *
 *     if (stridescope_active()) {
 *         struct stridescope_operand operands[] = {
 *             {"dst", STRIDESCOPE_WRITE, describe(dst)},
 *             {"src", STRIDESCOPE_READ | STRIDESCOPE_MAY_BE_OUTPUT, describe(src)},
 *         };
 *         stridescope_operation(&host, "mat_copy", STRIDESCOPE_COPIES, operands, 2);
 *     }
 *
 * Without the tracer every function here does nothing, at the cost of one predictable branch.
 */
#ifndef STRIDESCOPE_ANNOTATE_H
#define STRIDESCOPE_ANNOTATE_H

#include <dlfcn.h>
#include <stddef.h>
#include <stridescope/layout.h>

/* The library that is being described. It and its strings must live as long as the process. */
struct stridescope_host {
    const char *name;
    const char *version;
    /* Findings point at the caller of the outermost function with this prefix. NULL: of the annotated function. */
    const char *function_prefix;
    /*
     * How users copy a tensor, such as "clone()", for the advice in findings; may be NULL. Each further line replaces
     * the advice for a rule and a pattern of operations: "clone()\nswap mat_copy* Call `mat_swap()`."
     */
    const char *copy_function;
};

/* With the item size, an element's type. It only labels views and tells their types apart. */
enum stridescope_kind {
    STRIDESCOPE_OPAQUE,
    STRIDESCOPE_BOOL,
    STRIDESCOPE_INT,
    STRIDESCOPE_UINT,
    STRIDESCOPE_FLOAT,
    STRIDESCOPE_BFLOAT,
    STRIDESCOPE_COMPLEX,
};

struct stridescope_storage {
    /* Any address that identifies it until it is released. NULL: plain memory, known only by where it is. */
    const void *id;
    const void *data;
    size_t bytes;
    uint8_t device_type; /* DLPack's DLDeviceType; 0 also means the CPU */
    uint8_t device_index;
    bool borrowed; /* someone else allocated the bytes, so another storage may cover them too */
    bool readonly; /* their owner forbids writes */
};

struct stridescope_view {
    /* Any address that identifies it until it is released. NULL: it lasts for this operation only. */
    const void *id;
    struct stridescope_storage storage;
    struct ss_layout layout; /* the offset counts from `storage.data` */
    enum stridescope_kind kind;
};

/* What an operation does with an operand. With no flag it looks only at the layout, as when it makes a view. */
enum stridescope_use {
    STRIDESCOPE_READ = 1 << 0,
    STRIDESCOPE_WRITE = 1 << 1,
    /* A view that the operation made: of a new storage, or of the first other operand with the same storage. */
    STRIDESCOPE_RESULT = 1 << 2,
    /* With READ: it may be the very elements that are written, index for index, as in `a = a + b`. */
    STRIDESCOPE_MAY_BE_OUTPUT = 1 << 3,
    /* With READ: it may overlap what is written in any way, because it is copied first. */
    STRIDESCOPE_MAY_OVERLAP = 1 << 4,
    /* With WRITE: indices that share bytes do no harm, as in a fill with one value. */
    STRIDESCOPE_MAY_REPEAT = 1 << 5,
    /* Only some of the elements are touched, and the layout does not say which. */
    STRIDESCOPE_PARTIAL = 1 << 6,
    /* Its address is handed out, so that it may be read and written unseen from now on. */
    STRIDESCOPE_ESCAPES = 1 << 7,
    /*
     * With READ and MAY_BE_OUTPUT: one thread goes through the output with ascending indices, the dimension with the
     * smallest stride innermost. So overlap does harm only if an element is read after it was overwritten.
     */
    STRIDESCOPE_IN_ORDER = 1 << 8,
};

enum stridescope_trait {
    /* The written operand becomes a plain copy of the one that is read. */
    STRIDESCOPE_COPIES = 1 << 0,
    /* Callers can take the result for a view when it is a copy, as with a reshape. */
    STRIDESCOPE_LOOKS_LIKE_VIEW = 1 << 1,
};

struct stridescope_operand {
    const char *name; /* a string literal */
    unsigned use;     /* enum stridescope_use */
    struct stridescope_view view;
};

/* What the tracer provides. Call the functions below instead. */
struct stridescope_tracer {
    void (*operation)(const struct stridescope_host *host, const char *name, unsigned traits,
                      const struct stridescope_operand *operands, size_t count);
    void (*view_released)(const void *id);
    void (*storage_released)(const void *id, const void *data);
    void (*freeze)(const struct stridescope_host *host, const struct stridescope_view *view, bool frozen);
    void (*name)(const struct stridescope_host *host, const struct stridescope_view *view, const char *label);
    void (*delegate)(bool begins);
};

/* Added in 0.2.0, under a symbol of its own, so that any header works with any tracer. */
struct stridescope_stream_tracer {
    void (*operation)(const void *stream, const struct stridescope_host *host, const char *name, unsigned traits,
                      const struct stridescope_operand *operands, size_t count);
    void (*name)(const void *stream, const char *label);
    void (*record)(const void *event, const void *stream);
    void (*wait)(const void *stream, const void *event);
    void (*stream_finished)(const void *stream);
    void (*event_finished)(const void *event);
    void (*event_released)(const void *event);
};

static const struct stridescope_tracer *stridescope_attached;
static const struct stridescope_stream_tracer *stridescope_streams;

/* A weak symbol would be simpler, but the linker resolves those to null in position-dependent executables. */
__attribute__((constructor(101))) static void stridescope_attach(void)
{
    stridescope_attached = (const struct stridescope_tracer *)dlsym(NULL, "stridescope_tracer_v1");
    stridescope_streams = (const struct stridescope_stream_tracer *)dlsym(NULL, "stridescope_stream_tracer_v1");
    if (!stridescope_attached || !stridescope_streams)
        dlerror();
}

/* Whether the tracer is loaded. Ask before building descriptions. */
static inline bool stridescope_active(void)
{
    return __builtin_expect(stridescope_attached != NULL, 0);
}

/*
 * Reports an operation, an allocation or a new view. Call it once nothing can fail any more, and before any byte is
 * written. `name` is a string literal, and `traits` a set of enum stridescope_trait.
 */
static inline void stridescope_operation(const struct stridescope_host *host, const char *name, unsigned traits,
                                         const struct stridescope_operand *operands, size_t count)
{
    if (stridescope_active())
        stridescope_attached->operation(host, name, traits, operands, count);
}

/* Goes round the calls of BLAS or ggml that carry out an operation you have reported, so that it is judged once. */
static inline void stridescope_delegate_begin(void)
{
    if (stridescope_active())
        stridescope_attached->delegate(true);
}

static inline void stridescope_delegate_end(void)
{
    if (stridescope_active())
        stridescope_attached->delegate(false);
}

/* Reports the end of a view, before its id can be used again. */
static inline void stridescope_view_released(const void *id)
{
    if (stridescope_active())
        stridescope_attached->view_released(id);
}

/* Reports the end of a storage, before its id or its bytes at `data` can be used again. */
static inline void stridescope_storage_released(const void *id, const void *data)
{
    if (stridescope_active())
        stridescope_attached->storage_released(id, data);
}

/* Makes any later write to the view's bytes, through any alias, a `readonly` error. */
static inline void stridescope_freeze(const struct stridescope_host *host, const struct stridescope_view *view)
{
    if (stridescope_active())
        stridescope_attached->freeze(host, view, true);
}

/* Undoes stridescope_freeze() of a view with the same layout. */
static inline void stridescope_thaw(const struct stridescope_host *host, const struct stridescope_view *view)
{
    if (stridescope_active())
        stridescope_attached->freeze(host, view, false);
}

/* Labels the view in reports. The label is copied. */
static inline void stridescope_name(const struct stridescope_host *host, const struct stridescope_view *view,
                                    const char *label)
{
    if (stridescope_active())
        stridescope_attached->name(host, view, label);
}

/*
 * A stream is a queue whose work runs later, in order, beside the caller and beside other streams. An event marks a
 * point in one. Each is named by any address but NULL, and needs no creation. A library that reports work on streams
 * must report every wait too: where none orders two accesses to the same bytes, that is a `streamrace` error.
 */

/* As stridescope_operation(), for work that is being queued. Call it from the thread that queues the work. */
static inline void stridescope_stream_operation(const void *stream, const struct stridescope_host *host,
                                                const char *name, unsigned traits,
                                                const struct stridescope_operand *operands, size_t count)
{
    if (stridescope_streams)
        stridescope_streams->operation(stream, host, name, traits, operands, count);
    else
        stridescope_operation(host, name, traits, operands, count);
}

/* Labels the stream in reports. The label is copied. */
static inline void stridescope_stream_name(const void *stream, const char *label)
{
    if (stridescope_streams)
        stridescope_streams->name(stream, label);
}

/* From now on, the event stands for the work that has been queued on the stream so far. */
static inline void stridescope_event_record(const void *event, const void *stream)
{
    if (stridescope_streams)
        stridescope_streams->record(event, stream);
}

/* Work that is queued on the stream from now on runs after the work that the event stands for. */
static inline void stridescope_stream_wait(const void *stream, const void *event)
{
    if (stridescope_streams)
        stridescope_streams->wait(stream, event);
}

/* Call these two once the caller has waited for the work, or a query has said that it is done. */
static inline void stridescope_stream_finished(const void *stream)
{
    if (stridescope_streams)
        stridescope_streams->stream_finished(stream);
}

static inline void stridescope_event_finished(const void *event)
{
    if (stridescope_streams)
        stridescope_streams->event_finished(event);
}

/* Reports the end of an event, before its address can be used again. */
static inline void stridescope_event_released(const void *event)
{
    if (stridescope_streams)
        stridescope_streams->event_released(event);
}

#endif
