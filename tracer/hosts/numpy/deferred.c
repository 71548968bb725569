#include "tracer/hosts/numpy/deferred.h"

#include "tracer/hosts/numpy/tracked.h"
#include "tracer/hosts/numpy/unread.h"
#include "tracer/python/stack.h"
#include "tracer/record/operation.h"

enum { MOST_DEFERRED = 8 };

static struct deferred_view {
    const struct array *view, *source;
    const struct numpy_operator *op;
    uint64_t stack;
    bool is_nameless;
} deferred[MOST_DEFERRED];
static int deferred_count;
static bool has_announced;

/* Since Python 3.14 a variable can be loaded without counting a reference. */
static int (*is_unique_temporary)(const void *object);

static struct deferred_view *find_deferred(const struct array *view)
{
    for (struct deferred_view *entry = deferred + deferred_count; entry-- > deferred;)
        if (entry->view == view)
            return entry;
    return NULL;
}

static bool is_new(const struct array *array)
{
    return !is_known(array) && !find_deferred(array);
}

static OUT_OF_LINE void introduce_here(const struct array *array)
{
    introduce(array, python_stack());
}

bool is_temporary(const struct array *array)
{
    return reference_count(array) == 1 && (!is_unique_temporary || is_unique_temporary(array));
}

void make_known(const struct array *array)
{
    if (is_new(array))
        introduce_here(array);
}

const struct array *name_of_operand(const struct array *array)
{
    const struct deferred_view *entry = deferred_count && is_temporary(array) ? find_deferred(array) : NULL;
    return entry ? entry->source : array;
}

void describe_operand(const struct array *array, const struct part *part, bool may_be_nameless,
                      struct operand_record *operand)
{
    describe_array(array, part, operand);
    may_be_nameless = may_be_nameless && is_temporary(array) && !(operand->storage_flags & STORAGE_GONE);
    struct deferred_view *entry = may_be_nameless ? find_deferred(array) : NULL;
    const struct array *named = entry ? entry->source : array;
    make_known(named);
    operand->view = (uintptr_t)named;
    operand->use = entry || part ? USE_CUT_FROM_VIEW : 0;
    if (entry)
        entry->is_nameless = true;
    else
        notice_references(array, operand);
}

bool describe_result(const struct numpy_operator *op, const struct array *array, struct operand_record *operand)
{
    if (!is_new(array))
        return false;
    /* A reshaped copy is a view of an array that nobody has seen. That goes first. */
    const struct array *root = array_root(array);
    if (root != array && !is_known(root))
        array = root;
    /* One that something else holds is not new, such as an element of an array of objects. */
    if (reference_count(array) != 1)
        return false;
    describe_array(array, NULL, operand);
    operand->use = STRIDESCOPE_RESULT;
    struct tracked *entry = track_array(array, operand);
    if (entry && array == root && op->traits & STRIDESCOPE_LOOKS_LIKE_VIEW)
        entry->is_copy = note_copy(array);
    return true;
}

static OUT_OF_LINE void announce(const struct deferred_view *entry)
{
    if (!is_known(entry->source))
        introduce(entry->source, entry->stack);
    struct batch batch;
    batch_init(&batch);
    describe_array(entry->source, NULL, batch_next(&batch));
    batch_add(&batch);
    struct operand_record *result = batch_next(&batch);
    describe_array(entry->view, NULL, result);
    result->use = STRIDESCOPE_RESULT;
    batch_add(&batch);
    operation_report(&batch, operator_id(entry->op, NULL), entry->stack);
    track_array(entry->view, result);
}

static bool is_source(const struct array *array)
{
    for (int i = 0; i < deferred_count; i++)
        if (deferred[i].source == array)
            return true;
    return false;
}

void announce_views(void)
{
    int kept = 0;
    for (int i = 0; i < deferred_count; i++) {
        if (deferred[i].is_nameless && !is_source(deferred[i].view)) {
            deferred[kept] = deferred[i];
            deferred[kept++].is_nameless = false;
        } else {
            announce(&deferred[i]);
        }
    }
    deferred_count = kept;
}

OUT_OF_LINE void announce_all_views(void)
{
    for (int i = 0; i < deferred_count; i++)
        announce(&deferred[i]);
    deferred_count = 0;
}

void note_view(const struct numpy_operator *op, const struct array *source, const struct array *view)
{
    /* A subclass's __array_finalize__ may have used it already. */
    if (view->head.type != numpy.array_type ? !is_new(view) : find_deferred(view) != NULL)
        return;
    if (deferred_count == MOST_DEFERRED)
        announce_all_views();
    deferred[deferred_count++] = (struct deferred_view){view, source, op, python_stack_from(python_running_frame())};
    /* A reinterpretation is worth a note however briefly it lives, and a program must not look as if it did nothing. */
    if (view->dtype != source->dtype || !has_announced) {
        has_announced = true;
        announce_all_views();
    }
}

bool cancel_deferred(const struct array *array)
{
    struct deferred_view *entry = find_deferred(array);
    if (!entry) {
        if (is_source(array))
            announce_all_views();
        return false;
    }
    const struct array *source = entry->source;
    for (deferred_count--; entry < deferred + deferred_count; entry++) {
        entry[0] = entry[1];
        if (entry->source == array)
            entry->source = source;
    }
    return true;
}

/* A child has a trace of its own, in which no stack has been defined. */
void deferred_views_after_fork(void)
{
    deferred_count = 0;
    has_announced = false;
}

void deferred_views_start(void)
{
    is_unique_temporary = find_symbol("PyUnstable_Object_IsUniqueReferencedTemporary");
}
