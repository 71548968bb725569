#include "tracer/hosts/numpy/waiting.h"

#include "tracer/hosts/numpy/describe.h"
#include "tracer/hosts/numpy/followed.h"
#include "tracer/hosts/numpy/unread.h"
#include "tracer/python/stack.h"
#include "tracer/record/operation.h"

enum { MOST_WAITING = 8 };

static struct waiting_view {
    const struct array *view, *source;
    const struct numpy_operator *op;
    uint64_t stack;
    bool is_nameless;
} waiting[MOST_WAITING];
static int waiting_count;
static bool has_announced;

/* Since Python 3.14 a variable can be loaded without counting a reference. */
static int (*is_unique_temporary)(const void *object);

static struct waiting_view *find_waiting(const struct array *view)
{
    for (struct waiting_view *entry = waiting + waiting_count; entry-- > waiting;)
        if (entry->view == view)
            return entry;
    return NULL;
}

static bool is_new(const struct array *array)
{
    return !is_known(array) && !find_waiting(array);
}

static OUT_OF_LINE void introduce_here(const struct array *array)
{
    introduce(array, python_stack());
}

/* Whether only the operation that it has been passed to can ever see it. */
static bool is_temporary(const struct array *array)
{
    return reference_count(array) == 1 && (!is_unique_temporary || is_unique_temporary(array));
}

void make_known(const struct array *array)
{
    if (is_new(array))
        introduce_here(array);
}

void describe_operand(const struct array *array, const struct part *part, bool may_be_nameless,
                      struct operand_record *operand)
{
    describe_array(array, part, operand);
    may_be_nameless = may_be_nameless && is_temporary(array) && !(operand->storage_flags & STORAGE_GONE);
    struct waiting_view *entry = may_be_nameless ? find_waiting(array) : NULL;
    const struct array *named = entry ? entry->source : array;
    make_known(named);
    operand->view = (uintptr_t)named;
    operand->use = entry || part ? USE_CUT_FROM_VIEW : 0;
    if (entry)
        entry->is_nameless = true;
    else
        notice_holders(array, operand);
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
    struct followed *entry = follow_array(array, operand);
    if (entry && array == root && op->traits & STRIDESCOPE_LOOKS_LIKE_VIEW)
        entry->is_copy = note_copy(array);
    return true;
}

static OUT_OF_LINE void announce(const struct waiting_view *entry)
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
    follow_array(entry->view, result);
}

static bool is_source(const struct array *array)
{
    for (int i = 0; i < waiting_count; i++)
        if (waiting[i].source == array)
            return true;
    return false;
}

void announce_views(void)
{
    int kept = 0;
    for (int i = 0; i < waiting_count; i++) {
        if (waiting[i].is_nameless && !is_source(waiting[i].view)) {
            waiting[kept] = waiting[i];
            waiting[kept++].is_nameless = false;
        } else {
            announce(&waiting[i]);
        }
    }
    waiting_count = kept;
}

OUT_OF_LINE void announce_all_views(void)
{
    for (int i = 0; i < waiting_count; i++)
        announce(&waiting[i]);
    waiting_count = 0;
}

void note_view(const struct numpy_operator *op, const struct array *source, const struct array *view)
{
    /* A subclass's __array_finalize__ may have used it already. */
    if (view->head.type != numpy.array_type ? !is_new(view) : find_waiting(view) != NULL)
        return;
    if (waiting_count == MOST_WAITING)
        announce_all_views();
    waiting[waiting_count++] = (struct waiting_view){view, source, op, python_stack_from(python_running_frame())};
    /* A reinterpretation is worth a note however briefly it lives, and a program must not look as if it did nothing. */
    if (view->dtype != source->dtype || !has_announced) {
        has_announced = true;
        announce_all_views();
    }
}

bool leave_waiting(const struct array *array)
{
    struct waiting_view *entry = find_waiting(array);
    if (!entry) {
        if (is_source(array))
            announce_all_views();
        return false;
    }
    const struct array *source = entry->source;
    for (waiting_count--; entry < waiting + waiting_count; entry++) {
        entry[0] = entry[1];
        if (entry->source == array)
            entry->source = source;
    }
    return true;
}

/* A child has a stream of its own, in which no stack has been defined. */
void waiting_after_fork(void)
{
    waiting_count = 0;
    has_announced = false;
}

void waiting_start(void)
{
    is_unique_temporary = find_symbol("PyUnstable_Object_IsUniqueReferencedTemporary");
}
