/*
 * The host-neutral model of one process: storages, their views, and the operations on them.
 *
 * Only what is alive is kept. A view or storage that has been released lingers while something recent still refers to
 * it, such as a logged write or a child view, and all such references are bounded in number.
 */
#pragma once

#include <glib.h>
#include <stridescope/overlap.h>

#include "analyzer/model/definitions.h"
#include "analyzer/model/footprint_index.h"
#include "analyzer/model/shapes.h"
#include "analyzer/model/slots.h"
#include "analyzer/model/timelines.h"
#include "analyzer/source/sites.h"
#include "core/support/hot_paths.h"
#include "trace/format.h"
#include "trace/id_table.h"

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

struct host {
    const char *name, *version, *problem; /* interned; `problem` may be NULL */
    const char *copy_function;            /* interned; may be empty */
    uint64_t operations;
};

/* Interned for all processes. */
struct operator_info {
    const char *name;
    const char *copy_function; /* of its host */
    unsigned traits;
    size_t parameter_count;
    const char *parameters[];
};

/* When and where something happened. */
struct moment {
    const struct operator_info *op; /* NULL if no operation was seen to do it */
    struct site *site;
    const char *test; /* interned; may be NULL */
    uint64_t time;    /* counts the process's operations */
    uint32_t thread;
};

/* Why a storage's bytes are no longer its own. */
enum loss { LOSS_NONE, LOSS_FREED, LOSS_MOVED, LOSS_BY_OWNER, LOSS_SHRUNK, LOSS_RETURNED };

/* A new member of a storage or a view needs a place in parking.c too. */
struct storage {
    uint64_t id;
    int64_t data, bytes;
    unsigned references, saved_views;
    uint8_t flags;   /* enum storage_flag */
    uint8_t loss;    /* enum loss */
    uint16_t device; /* type << 8 | index */
    bool is_live, views_are_indexed;
    bool has_escaped; /* untraced code has its address */
    struct moment origin;
    struct moment *lost_at; /* NULL if that is not known */
    uint64_t last_seen, last_read;

    struct alias_set *aliases; /* NULL once it is released or has lost its bytes, and for plain memory */
    GList alias_link;
    GQueue views;             /* live ones, oldest first */
    int64_t reachable_bytes;  /* summed over those that the program can still name */
    uint64_t reachable_since; /* the time at which that last changed */

    struct storage_node *node;
    struct slot *slots;
};

/* A layout never changes: a tensor that is reshaped in place becomes a new view under the same id. */
struct view {
    unsigned references;
    uint32_t writes_before; /* how often its alias set had been written when it was made */
    uint8_t kind;           /* enum stridescope_kind */
    uint8_t depth, result_number;
    bool is_live, is_unnamed, is_saved, was_written;
    uint64_t id;
    struct storage *storage;
    struct shape *shape; /* a reference */
    int64_t offset;      /* from the start of the storage */
    struct view *parent; /* for a view whose origin was not seen, a guess; distant ancestors may be skipped */
    struct moment origin;
    const char *label;
    const char *variable; /* interned; may be NULL: see names.h */
    uint64_t last_read;
    GList storage_link;
    struct view_node *node;
    struct slot *slots;
};

/* Which elements of a partial operand are touched: `piece`, placed at each offset from its first element. */
struct selection {
    uint8_t parameter;
    uint32_t item;
    struct ss_layout piece;
    int64_t dims[2 * SS_MAX_RANK];
    GArray *offsets;
    bool has_runs; /* each offset is followed by the size of the piece there */
};

/* One operand of an operation. */
struct access {
    struct view *view;
    struct view *before_resize; /* for an output whose layout the operation changed */
    struct selection *selection;
    unsigned use;
    uint32_t item;
    uint8_t parameter;
    bool is_stale;
};

/* What an operation turned out to involve, so that an observer is called only for those that it cares about. */
enum operation_fact {
    OPERATION_READS = 1 << 0,
    OPERATION_WRITES = 1 << 1,
    OPERATION_ESCAPES = 1 << 2,       /* it hands out an operand's address */
    OPERATION_READS_WRITTEN = 1 << 3, /* it reads from an alias set that has been written */
    OPERATION_USES_STALE = 1 << 4,
    OPERATION_COPIES = 1 << 5,
    OPERATION_SERIALISES = 1 << 6,
    OPERATION_AMONG_THREADS = 1 << 7, /* it reads or writes, and the process has started a thread */
};

struct operation {
    struct moment at;
    struct process *process;
    struct thread *thread;
    struct access *accesses;
    size_t access_count;
    unsigned facts; /* enum operation_fact; set once it has ended */
    bool writes;
    bool is_self_copy;      /* changes nothing, so its write has been taken out */
    bool pre_write_checked; /* `before_write` and `on_pair` have been called */
};

#define FOR_EACH_ACCESS(each, operation)                      \
    for (const struct access *(each) = (operation)->accesses; \
         (each) < (operation)->accesses + (operation)->access_count; (each)++)

enum { DATA_USES = STRIDESCOPE_READ | STRIDESCOPE_WRITE };

/* Whether it reads or writes any byte that is still its own. */
static inline bool touches_bytes(const struct access *access)
{
    return access->use & DATA_USES && access->view->shape->bytes && !access->is_stale;
}

/* If the operation makes `written` a plain copy of another operand, the view of that operand; else NULL. */
struct view *source_of_copy(const struct operation *operation, const struct access *written);

struct thread {
    uint32_t number;
    uint64_t last_data_operation; /* the time of the last one that read or wrote */
    struct timeline *timeline;    /* a reference */
    struct slot *slots;
    struct calls *calls; /* operations under way */
    GArray *staged_words;
    GPtrArray *staged_selections; /* may be NULL */
};

struct process {
    struct analysis *analysis;
    struct trace_identity identity;
    uint64_t number; /* from 1; unlike a pid, it never comes again */
    uint64_t time;
    bool is_exiting;
    bool is_over;             /* what is released now was alive when the trace ended */
    uint64_t last_error_time; /* of the last operation that an error was reported for */
    uint64_t last_blind_time; /* of the last thing that could not be checked */
    uint64_t storage_count, view_count, write_count;

    struct id_table storages, views; /* live ones, by id */
    struct parking *parking;         /* more of them; may be NULL */
    struct footprint_index alias_sets;
    struct id_table siblings; /* by storage; see siblings.h */
    unsigned borrowed_count;
    struct id_table threads;   /* by number */
    struct definitions sites;  /* by the id of the stack */
    struct id_table operators; /* by id */
    struct timelines *timelines;
    struct subscribers *subscribers;
    struct slot *slots;
    GPtrArray *found; /* scratch for searches */
    struct shapes shapes;
};

struct observer;

/* `observers` ends with NULL; see observer.h. */
struct process *process_create(struct analysis *analysis, const struct trace_identity *identity,
                               const struct observer *const *observers);
/* Adds one more, for work that most processes never need. */
void process_subscribe(struct process *process, const struct observer *observer);
/* The program is done, and only clean-up follows. */
void process_exit(struct process *process);
/* No more records follow. Judges the operations that were under way. */
void process_finish(struct process *process, bool is_whole);
void process_destroy(struct process *process);

/* Made on first use. */
OUT_OF_LINE struct thread *process_thread(struct process *process, uint32_t number);
void process_end_thread(struct process *process, struct thread *thread);

/* In parking.c, for the two below. */
RARE struct view *unpark_view(struct process *process, uint64_t id);
RARE struct storage *unpark_storage(struct process *process, uint64_t id);

/* These find what is alive under an id of the trace, or NULL. None is a new reference. */
static inline struct view *process_view(struct process *process, uint64_t id)
{
    struct view *view = id_table_find(&process->views, id);
    return view || !process->parking ? view : unpark_view(process, id);
}

static inline struct storage *process_storage(struct process *process, uint64_t id)
{
    struct storage *storage = id_table_find(&process->storages, id);
    return storage || !process->parking ? storage : unpark_storage(process, id);
}

static inline struct site *process_site(struct process *process, uint64_t stack)
{
    struct site *site = definitions_find(&process->sites, stack);
    /* A host may have held the id for generations. Its event still counts, though without a line. */
    return site || !process->sites.has_forgotten ? site : definitions_find(&process->sites, 0);
}

static inline const struct operator_info *process_operator(const struct process *process, uint64_t id)
{
    return id_table_find(&process->operators, id);
}

static inline struct thread *process_find_thread(const struct process *process, uint32_t number)
{
    return id_table_find(&process->threads, number);
}

/* ---- storages.c ---- */

/* The storage that `record` describes, made or brought up to date. `at` is what sees it. Not a new reference. */
struct storage *storage_see(struct process *process, const struct operand_record *record, const struct moment *at);
void storage_update(struct process *process, struct storage *storage, const struct operand_record *record,
                    const struct moment *at);
/* In these three, `cause` may be NULL. */
void storage_lose_bytes(struct process *process, struct storage *storage, enum loss loss, const struct moment *cause);
void storage_release(struct process *process, struct storage *storage, int64_t data, const struct moment *cause);
void storage_set_loss(struct storage *storage, enum loss loss, const struct moment *cause);

/* ---- views.c ---- */

/*
 * A new reference to the view that `record` describes, or NULL if no such layout can exist. A result was made by
 * `operation`, which may be NULL otherwise.
 */
struct view *view_see(struct process *process, const struct operand_record *record, const struct moment *at,
                      const struct operation *operation);
void view_release(struct process *process, struct view *view);
void view_lose_name(struct process *process, struct view *view);

/* ---- references.c ---- */

/* Neither is cleared. */
struct storage *storage_allocate(void);
struct view *view_allocate(void);
void storage_unref(struct storage *storage);
void view_free(struct view *view);

static inline struct view *view_ref(struct view *view)
{
    if (view)
        view->references++;
    return view;
}

static inline void view_unref(struct view *view)
{
    if (view && --view->references == 0)
        view_free(view);
}

/* These three are at the view's addresses. */
static inline struct ss_layout view_layout(const struct view *view)
{
    return shape_at(view->shape, view->storage->data + view->offset);
}

static inline struct ss_span view_span(const struct view *view)
{
    int64_t first = view->storage->data + view->offset;
    return (struct ss_span){first + view->shape->span.begin, first + view->shape->span.end};
}

static inline struct region view_region(const struct view *view)
{
    return (struct region){view_span(view), &view->shape->layout};
}

/* The view that the user's line at `site` starts from. In `a[i].add_(1)` that is `a`, not the slice. */
struct view *view_name_at(struct view *view, struct site *site);

/* Whether `name` is `view`, or a view that the line at `site` made it from. */
bool view_goes_by(const struct view *view, struct site *site, const struct view *name);
