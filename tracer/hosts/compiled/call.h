/*
 * A call into compiled code, as one operation.
 *
 * Such code does not say what it writes. So its operands are copied before it runs and compared afterwards, and those
 * that have changed count as written:
 *
 *     struct compiled_call *call = compiled_call_create(identity, find_names, callee);
 *     compiled_call_add(call, ...), ...
 *     compiled_call_begin(call);
 *     result = real_function(...);
 *     compiled_call_end(call, result != NULL);
 *
 * A caller that knows the uses sets them on the operands, and calls compiled_call_report() and compiled_call_free().
 *
 *     budget.h        which calls are compared in full
 *     snapshot.h      which elements have changed
 *     nesting.h       what other hosts and other threads have done meanwhile
 *     attribution.h   which of several operands over the same bytes was written
 *     strides.h       whether the code took a strided view for a packed one
 */
#pragma once

#include "core/support/hot_paths.h"
#include "tracer/hosts/compiled/snapshot.h"
#include "tracer/python/arrays.h"
#include "tracer/record/operation.h"

enum { MOST_OPERANDS = OPERATOR_MAX_PARAMETERS, MOST_NUMBERS = 32, ASSUMED_LAYOUTS = 2 };

struct compiled_operand {
    const struct array_type *type;
    PyObject *object; /* NULL if the operand is known only by its ids and lifelines */
    uint64_t view_lifeline, storage_lifeline;

    struct operand_facts {
        int position;         /* among the arguments, or -1 */
        PyObject *keyword;    /* borrowed; may be NULL */
        unsigned declared;    /* the use that a schema promises, or 0 */
        bool owns_object;     /* a reference to it */
        bool is_bare_address; /* the code got an address, and no layout with it */
        bool is_guess;        /* the address may have been another view's, or lie inside this one */
        bool is_readonly, is_unreadable, is_gone;
        /* What other operations did to it during the call. */
        bool is_written_by_host, is_written_by_library, is_read_by_host, has_escaped, has_busy_gaps;
        /* The verdict. */
        bool is_writer, lists_changes, is_undeclared_write;
        enum stride_evidence evidence;
        const int64_t *assumed_strides; /* in bytes, for `assumed_itemsize`; NULL if `assumed_layout` says which */
        int64_t assumed_itemsize;
        int assumed_layout;
        int64_t stray_byte; /* from the first element */
    } facts;

    struct snapshot own, assumed[ASSUMED_LAYOUTS];
    char name[48];
    union operand_buffer buffer;
};

struct compiled_call;

/* Fills the names of the call and of its operands. It is called seldom, with the GIL held and no exception set. */
typedef void call_namer(struct compiled_call *call);

struct compiled_call {
    struct call_facts {
        uint64_t identity; /* of the function */
        call_namer *find_names;
        const void *callee;                  /* for `find_names` */
        const struct stridescope_host *host; /* NULL: that of the first operand */
        uint64_t operator_id;                /* not 0 if its own host reports the call, and only surprises are added */
        uint64_t stack;                      /* 0: the current one */
        void (*before_report)(const struct compiled_call *call); /* may be NULL */
        /* Whether the code is known to be right if an input lies so far ahead of its output. May be NULL. */
        bool (*may_read_ahead)(const struct compiled_call *call, int64_t bytes);
        bool has_binding_schema; /* the declared uses are a promise */
        bool is_generated;       /* a compiler has made it for these layouts, and says that it writes the operands */
        bool tolerates_overlap;
        bool ignores_nested; /* what hosts report meanwhile is the machinery that runs the code */
        bool has_names;
        int count, parameter_count;

        /* The other arguments, which may tell the code a stride. */
        int number_count;
        bool has_unknown_arguments;

        struct call_site *site;
        uint64_t stack_hash;
        bool is_compared; /* in full */
        bool is_crowded;  /* another thread may have written at the same time */
        struct compiled_call *outer;
        uint64_t foreign_events;
    } facts;
    int64_t numbers[MOST_NUMBERS];
    char name[128];
    int capacity;
    struct compiled_operand *operands;
};

#define FOR_EACH_OPERAND(each, call) \
    for (struct compiled_operand * (each) = (call)->operands; (each) < (call)->operands + (call)->facts.count; (each)++)

static inline struct ss_layout layout_of(const struct compiled_operand *operand)
{
    return operand_layout(&operand->buffer.operand);
}

static inline bool is_on_device(const struct compiled_operand *operand)
{
    return operand->buffer.operand.device_type;
}

static inline bool operands_may_meet(const struct compiled_operand *a, const struct compiled_operand *b)
{
    return a != b && is_on_device(a) == is_on_device(b) && layouts_may_meet(layout_of(a), layout_of(b));
}

/* NULL if there is no memory, which has then been reported. */
struct compiled_call *compiled_call_create(uint64_t identity, call_namer *find_names, const void *callee);
void compiled_call_free(struct compiled_call *call);

/* Adds an array. The caller sets its `parameter` and `item`. NULL if it has no bytes, or there is no room. */
struct compiled_operand *compiled_call_add(struct compiled_call *call, const struct array_type *type, PyObject *object);

/* The same for a view that the analyzer knows, and that may end during the call. The caller sets its lifelines. */
struct compiled_operand *compiled_call_add_known(struct compiled_call *call, const struct array_type *type,
                                                 const struct operand_record *record);

/* Whether the budget allows a close look that costs as much as comparing so many bytes. */
bool compiled_call_is_due(struct compiled_call *call, uint64_t cost);

void compiled_call_begin(struct compiled_call *call);

/*
 * Reports the call and frees it. One that has failed counts only if it has written. Returns whether it was idle:
 * neither compared in full, nor different from the calls before it.
 */
OUT_OF_LINE bool compiled_call_end(struct compiled_call *call, bool has_succeeded);

/* report.c. Records the operation, with the uses that its operands have, and the evidence against it. False if it
 * tells nothing new. */
bool compiled_call_report(struct compiled_call *call);
void compiled_call_name(struct compiled_call *call);

/* Whether `part` of the operand's storage is there now. Borrowed memory is only said to be. */
bool operand_can_be_read(const struct compiled_operand *operand, struct ss_layout part);
