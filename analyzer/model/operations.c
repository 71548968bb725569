#include "analyzer/model/operations.h"

#include "analyzer/analysis.h"
#include "analyzer/model/announce.h"
#include "analyzer/model/geometry.h"
#include "analyzer/model/observer.h"

enum { MAX_OPEN = 256 };

/* A view that the host saved during an operation. What counts is how the operation leaves it. */
struct save {
    struct view *view;
    struct moment at;
    uint64_t sequence;
};

/* Reused from one operation to the next. */
struct call {
    struct operation operation;
    size_t capacity;
    GArray *saves;
    GPtrArray *selections;
};

struct calls {
    GPtrArray *calls; /* the first `depth` are open */
    guint depth;
};

static void reset_call(struct call *call)
{
    struct operation *operation = &call->operation;
    for (size_t i = 0; i < operation->access_count; i++) {
        view_unref(operation->accesses[i].view);
        view_unref(operation->accesses[i].before_resize);
    }
    operation->access_count = 0;
    for (guint i = 0; i < call->saves->len; i++)
        view_unref(g_array_index(call->saves, struct save, i).view);
    call->saves->len = 0;
    g_clear_pointer(&call->selections, g_ptr_array_unref);
}

static void free_call(gpointer value)
{
    struct call *call = value;
    reset_call(call);
    g_array_unref(call->saves);
    g_free(call->operation.accesses);
    g_free(call);
}

struct calls *calls_create(void)
{
    struct calls *calls = g_new(struct calls, 1);
    *calls = (struct calls){g_ptr_array_new_with_free_func(free_call)};
    return calls;
}

void calls_destroy(struct calls *calls)
{
    g_ptr_array_unref(calls->calls);
    g_free(calls);
}

static struct view *see(struct process *process, const struct operand_record *record, const struct moment *at,
                        const struct operation *operation)
{
    static const struct blind_spot malformed = {"malformed", "an operand had a layout that cannot exist",
                                                "Sizes must not be negative, and every element must have an address."};
    struct view *view = view_see(process, record, at, operation);
    if (G_UNLIKELY(!view))
        analysis_unchecked(process, at->site, &malformed);
    return view;
}

static bool is_stale(const struct view *view, unsigned use)
{
    const struct storage *storage = view->storage;
    if (!view->shape->bytes)
        return false;
    if (G_LIKELY(storage->loss == LOSS_NONE))
        return storage->flags & STORAGE_EXACT && !(use & STRIDESCOPE_PARTIAL) &&
               (view->offset + view->shape->span.begin < 0 || view->offset + view->shape->span.end > storage->bytes);
    return storage->loss != LOSS_SHRUNK ||
           (view->offset + view->shape->span.end > storage->bytes && !(use & USE_RESIZABLE));
}

static struct access *new_access(struct call *call)
{
    struct operation *operation = &call->operation;
    if (operation->access_count == call->capacity)
        operation->accesses = g_renew(struct access, operation->accesses, call->capacity += call->capacity + 1);
    return &operation->accesses[operation->access_count++];
}

/* Where a view's address was last handed out, since it was last serialised. */
struct escape {
    struct slot slot;
    struct site *site;
};

static const struct slot_type escape_type = {sizeof(struct escape)};

/* Of a whole storage, only the bytes of the views that are being saved matter. */
static RARE void add_serialised_views(struct call *call)
{
    for (const GList *link = call->operation.accesses->view->storage->views.head; link; link = link->next) {
        struct view *view = link->data;
        const struct escape *slot = slot_find(view->slots, &escape_type);
        struct site *escape = slot ? slot->site : NULL;
        slot_remove(&view->slots, &escape_type);
        /* A thread may have no line of the user's at all. */
        if (escape &&
            (sites_share_location(escape, call->operation.at.site) || site_location(escape)->claim == NOT_OWN))
            *new_access(call) = (struct access){view_ref(view), .use = STRIDESCOPE_READ};
    }
}

static void add_access(struct call *call, const struct operand_record *record)
{
    struct operation *operation = &call->operation;
    struct view *view = see(operation->process, record, &operation->at, operation);
    if (!view)
        return;
    *new_access(call) = (struct access){
        .view = view,
        .selection = call->selections ? find_selection(call->selections, record->parameter, record->item) : NULL,
        .use = record->use,
        .item = record->item,
        .parameter = record->parameter,
        .is_stale = is_stale(view, record->use),
    };
    operation->writes |= record->use & STRIDESCOPE_WRITE;
}

static void add_result(struct operation *operation, const struct operand_record *record)
{
    struct view *result = see(operation->process, record, &operation->at, operation);
    bool is_related = result && (result->parent || result->origin.time != operation->at.time || !result->origin.op);
    /* Only an operator with few operands can return a view or resize an output, so long lists need not be searched. */
    for (size_t i = 0; is_related && i < MIN(operation->access_count, OPERATOR_MAX_PARAMETERS); i++) {
        /* An `out` comes last, and a source first. */
        struct access *source = &operation->accesses[i],
                      *output = &operation->accesses[operation->access_count - 1 - i];
        if (source->view->storage == result->storage)
            source->use &= ~USE_READ_IF_COPIED;
        if (output->use & USE_RESIZABLE && output->view->id == result->id && output->view != result &&
            !output->before_resize) {
            output->before_resize = output->view;
            output->view = view_ref(result);
        }
    }
    view_unref(result);
}

static void settle_uses(struct operation *operation)
{
    struct access *accesses = operation->accesses;
    for (size_t i = 0; i < operation->access_count; i++)
        if (accesses[i].use & USE_READ_IF_COPIED)
            accesses[i].use |= STRIDESCOPE_READ;
    /* `x[:3] *= 2` ends in such a copy. */
    if (operation->at.op->traits & STRIDESCOPE_COPIES && operation->access_count == 2 &&
        !((accesses[0].use | accesses[1].use) & STRIDESCOPE_PARTIAL) &&
        views_are_identical(accesses[0].view, accesses[1].view)) {
        accesses[0].use &= ~STRIDESCOPE_WRITE;
        accesses[1].use &= ~STRIDESCOPE_WRITE;
        operation->is_self_copy = true;
        operation->writes = false;
    }
}

/* Batch norm saves the statistics that it updates, and never uses what they held. */
static bool is_only_bookkeeping(const struct operation *operation, const struct view *view)
{
    for (size_t i = 0; i < MIN(operation->access_count, OPERATOR_MAX_PARAMETERS); i++)
        if (operation->accesses[i].view == view && operation->accesses[i].use & USE_BOOKKEEPING)
            return true;
    return false;
}

static OUT_OF_LINE void apply_mark(struct process *process, struct view *view, const struct moment *at,
                                   const struct mark_record *mark, const char *text)
{
    if (mark->kind == MARK_SAVED) {
        if (!view->is_live)
            return;
        view->storage->saved_views += !view->is_saved;
        view->is_saved = true;
    }
    if (mark->kind == MARK_FREED && view->storage->aliases)
        storage_lose_bytes(process, view->storage, mark->value == RELEASE_BY_RETURN ? LOSS_RETURNED : LOSS_FREED, at);
    if (mark->kind == MARK_NAMED)
        view->label = g_intern_string(text);
    NOTIFY(process, on_mark, process, view, at, mark, text);
}

static HOT_PATH OUT_OF_LINE void complete(struct calls *calls)
{
    struct call *call = calls->calls->pdata[--calls->depth];
    struct operation *operation = &call->operation;
    if (operation->at.op->traits & TRAIT_SERIALISES && operation->access_count)
        add_serialised_views(call);
    settle_uses(operation);
    announce_operation(operation);
    if (operation->facts & OPERATION_ESCAPES)
        FOR_EACH_ACCESS(access, operation)
            if (access->use & STRIDESCOPE_ESCAPES)
                ((struct escape *)slot_ensure(&access->view->slots, &escape_type))->site = operation->at.site;
    for (guint i = 0; i < call->saves->len; i++) {
        const struct save *save = &g_array_index(call->saves, struct save, i);
        if (!is_only_bookkeeping(operation, save->view))
            apply_mark(operation->process, save->view, &save->at,
                       &(struct mark_record){MARK_SAVED, .value = save->sequence}, "");
    }
    reset_call(call);
}

static struct call *innermost_call(const struct thread *thread)
{
    return thread->calls->depth ? thread->calls->calls->pdata[thread->calls->depth - 1] : NULL;
}

const struct operation *calls_innermost(const struct thread *thread)
{
    const struct call *call = innermost_call(thread);
    return call ? &call->operation : NULL;
}

static struct call *open_call(struct process *process, struct thread *thread, struct moment at)
{
    struct calls *calls = thread->calls;
    if (calls->depth++ == calls->calls->len) {
        struct call *call = g_new0(struct call, 1);
        call->operation.accesses = g_new(struct access, call->capacity = 8);
        call->saves = g_array_new(FALSE, FALSE, sizeof(struct save));
        g_ptr_array_add(calls->calls, call);
    }
    struct call *call = innermost_call(thread);
    at.time = ++process->time;
    call->operation = (struct operation){at, process, thread, call->operation.accesses};
    call->selections = g_steal_pointer(&thread->staged_selections);
    return call;
}

/* It adds to the use of the same operand in the BEGIN, or else is a further operand. */
static OUT_OF_LINE void add_observed(struct call *call, const struct operand_record *record)
{
    struct operation *operation = &call->operation;
    size_t count = operation->access_count;
    add_access(call, record);
    const struct access *added = &operation->accesses[count];
    for (size_t i = 0; count < operation->access_count && i < MIN(count, OPERATOR_MAX_PARAMETERS); i++) {
        struct access *known = &operation->accesses[i];
        if (known->view == added->view && known->parameter == added->parameter && known->item == added->item) {
            known->use |= added->use;
            view_unref(added->view);
            operation->access_count--;
        }
    }
}

static bool add_results(struct call *call, struct operands operands, bool is_end)
{
    for (const struct operand_record *record; (record = operands_next(&operands));)
        if (record->use & STRIDESCOPE_RESULT)
            add_result(&call->operation, record);
        else if (is_end && record->use & USE_OBSERVED)
            add_observed(call, record);
    return !operands.count;
}

static OUT_OF_LINE void judge_early(struct operation *operation)
{
    settle_uses(operation);
    announce_before_write(operation);
}

bool calls_begin(struct process *process, struct thread *thread, struct moment at, unsigned flags,
                 struct operands operands)
{
    if (thread->calls->depth == MAX_OPEN)
        return false;
    struct call *call = open_call(process, thread, at);
    struct operands all = staging_take_operands(thread, operands), rest = all;
    for (const struct operand_record *record; (record = operands_next(&rest));)
        if (!(record->use & STRIDESCOPE_RESULT))
            add_access(call, record);
    if (flags & BEGIN_IS_WHOLE)
        add_results(call, all, false);
    if (flags & BEGIN_WAITS)
        judge_early(&call->operation);
    if (flags & BEGIN_IS_WHOLE)
        complete(thread->calls);
    return !rest.count;
}

bool calls_end(struct thread *thread, struct operands results)
{
    struct call *call = innermost_call(thread);
    results = staging_take_operands(thread, results);
    /* It began before a fork. */
    if (!call)
        return true;
    bool is_whole = add_results(call, results, true);
    complete(thread->calls);
    return is_whole;
}

void calls_refuse(struct thread *thread)
{
    struct call *call = innermost_call(thread);
    if (call) {
        reset_call(call);
        thread->calls->depth--;
    }
}

void calls_finish(struct thread *thread)
{
    while (thread->calls->depth)
        complete(thread->calls);
}

void calls_mark(struct process *process, struct thread *thread, struct moment at, const struct mark_record *mark,
                const struct operand_record *operand, const char *text)
{
    struct call *call = innermost_call(thread);
    at.time = process->time;
    if (!at.op && call)
        at.op = call->operation.at.op;
    struct view *view = see(process, operand, &at, NULL);
    if (view && call && mark->kind == MARK_SAVED) {
        g_array_append_vals(call->saves, &(struct save){view, at, mark->value}, 1);
        return;
    }
    if (view)
        apply_mark(process, view, &at, mark, text);
    view_unref(view);
}
