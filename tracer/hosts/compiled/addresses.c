#include "tracer/hosts/compiled/addresses.h"

#include "tracer/hosts/compiled/lifelines.h"

enum { MOST_REMEMBERED = 256 };

int remembered_count;
static struct remembered_view views[MOST_REMEMBERED];
static struct ss_span spans[MOST_REMEMBERED]; /* apart, to be searched fast */
static uint64_t now, last_call;

static bool is_alive(const struct remembered_view *view)
{
    const struct operand_record *record = &view->buffer.operand;
    union operand_buffer storage;
    return lifeline_holds(view->storage_lifeline) &&
           view->type->describe_storage((const void *)record->storage, &storage.operand) &&
           storage.operand.data == record->data && storage.operand.storage_bytes == record->storage_bytes;
}

/* An entry for the same elements, or else one that is dead, or else the oldest. So a loop keeps the table short. */
static int choose_entry(const struct operand_record *record, struct ss_span span)
{
    int chosen = -1, oldest = 0;
    for (int i = 0; i < remembered_count; i++) {
        if (spans[i].begin == span.begin && spans[i].end == span.end &&
            layouts_are_identical(operand_layout(&views[i].buffer.operand), operand_layout(record)))
            return i;
    }
    /* A full table is searched only in part, since a program that takes many addresses does so often. */
    static int hand;
    for (int tried = 0; tried < remembered_count && tried < 8 && chosen < 0; tried++) {
        hand = (hand + 1) % remembered_count;
        if (!lifeline_holds(views[hand].storage_lifeline))
            chosen = hand;
        if (!tried || views[hand].time < views[oldest].time)
            oldest = hand;
    }
    return chosen >= 0 ? chosen : remembered_count < MOST_REMEMBERED ? remembered_count++ : oldest;
}

void addresses_remember(PyObject *object)
{
    union operand_buffer buffer;
    const struct operand_record *record = &buffer.operand;
    if (!object || !python_introduce_array(object, &buffer.operand))
        return;
    struct ss_span span = span_of(operand_layout(record));
    if (span.begin == span.end)
        return;
    int index = choose_entry(record, span);
    struct remembered_view *view = &views[index];
    spans[index] = span;
    view->type = python_array_type(object);
    view->view_lifeline = lifeline_attach(record->view);
    view->storage_lifeline = lifeline_attach(record->storage);
    view->time = ++now;
    view->place = python_place(python_running_frame());
    view->is_readonly = view->type->is_readonly && view->type->is_readonly(object);
    memcpy(&view->buffer, record, operand_words(record) * sizeof(uint64_t));
}

enum likelihood { LIES_INSIDE, STARTS_THERE, IS_TAKEN_LATELY, IS_TAKEN_IN_CALL };

static enum likelihood likelihood_of(const struct remembered_view *view, int64_t address)
{
    if (operand_layout(&view->buffer.operand).offset != address)
        return LIES_INSIDE;
    if (view->time <= last_call)
        return STARTS_THERE;
    struct python_place here = python_place(python_running_frame());
    bool is_in_call = here.code && view->place.code == here.code && view->place.offset < here.offset &&
                      python_line(view->place) >= python_line(here);
    return is_in_call ? IS_TAKEN_IN_CALL : IS_TAKEN_LATELY;
}

/* A slice and its base can have one address. Between two that are equally likely, the larger covers more. */
const struct remembered_view *addresses_find(int64_t address, bool *is_guess_ret)
{
    int best = -1;
    *is_guess_ret = false;
    for (int i = 0; i < remembered_count; i++) {
        if (address < spans[i].begin || address >= spans[i].end || !is_alive(&views[i]))
            continue;
        int order = best < 0 ? 1 : (int)likelihood_of(&views[i], address) - (int)likelihood_of(&views[best], address);
        if (order >= 0)
            *is_guess_ret = order == 0;
        if (order > 0 || (order == 0 && spans[i].end - spans[i].begin > spans[best].end - spans[best].begin))
            best = i;
    }
    if (best < 0)
        return NULL;
    *is_guess_ret |= operand_layout(&views[best].buffer.operand).offset != address;
    return &views[best];
}

void addresses_note_call(void)
{
    last_call = now;
}
