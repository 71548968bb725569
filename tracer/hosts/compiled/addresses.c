#include "tracer/hosts/compiled/addresses.h"

#include "core/support/address_slot.h"
#include "tracer/hosts/compiled/lifelines.h"

enum { MOST_REMEMBERED = 256, HASH_BITS = 10, TRIED_VICTIMS = 8 };

int remembered_count;
static struct remembered_view views[MOST_REMEMBERED];
static struct ss_span spans[MOST_REMEMBERED]; /* apart, to be searched fast */
static uint64_t now, last_call;

/* Entries whose first elements have one hash form a list. These hold an index plus one. */
static uint16_t first_with_hash[1 << HASH_BITS], next_with_hash[MOST_REMEMBERED];

static uint16_t *list_at(int64_t address)
{
    return &first_with_hash[address_slot((const void *)address, HASH_BITS)];
}

static int64_t address_of(int index)
{
    return operand_layout(&views[index].buffer.operand).offset;
}

static void unlink_entry(int index)
{
    uint16_t *link = list_at(address_of(index));
    while (*link && *link != index + 1)
        link = &next_with_hash[*link - 1];
    if (*link)
        *link = next_with_hash[index];
}

static bool is_alive(const struct remembered_view *view)
{
    const struct operand_record *record = &view->buffer.operand;
    union operand_buffer storage;
    return lifeline_holds(view->storage_lifeline) &&
           view->type->describe_storage((const void *)record->storage, &storage.operand) &&
           storage.operand.data == record->data && storage.operand.storage_bytes == record->storage_bytes;
}

/* An entry for the same elements, or else one that is dead, or else the oldest. So a loop keeps the table short. */
static int choose_entry(struct ss_layout layout)
{
    int chosen = -1, oldest = 0;
    for (int i = *list_at(layout.offset) - 1; i >= 0; i = next_with_hash[i] - 1)
        if (layouts_are_identical(operand_layout(&views[i].buffer.operand), layout))
            return i;
    /* A full table is searched only in part, since a program that takes many addresses does so often. */
    static int hand;
    for (int tried = 0; tried < remembered_count && tried < TRIED_VICTIMS && chosen < 0; tried++) {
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
    int index = choose_entry(operand_layout(record));
    unlink_entry(index);
    struct remembered_view *view = &views[index];
    spans[index] = span;
    view->type = python_array_type(object);
    view->view_lifeline = lifeline_attach(record->view);
    view->storage_lifeline = lifeline_attach(record->storage);
    view->time = ++now;
    view->place = python_place(python_running_frame());
    view->is_readonly = view->type->is_readonly && view->type->is_readonly(object);
    operand_copy(&view->buffer.operand, record);
    next_with_hash[index] = *list_at(address_of(index));
    *list_at(address_of(index)) = (uint16_t)(index + 1);
}

enum likelihood { STARTS_THERE, IS_TAKEN_LATELY, IS_TAKEN_IN_CALL };

static enum likelihood likelihood_of(const struct remembered_view *view)
{
    if (view->time <= last_call)
        return STARTS_THERE;
    struct python_place here = python_place(python_running_frame());
    bool is_in_call = here.code && view->place.code == here.code && view->place.offset < here.offset &&
                      python_line(view->place) >= python_line(here);
    return is_in_call ? IS_TAKEN_IN_CALL : IS_TAKEN_LATELY;
}

static bool is_larger(int index, int other)
{
    return other < 0 || spans[index].end - spans[index].begin > spans[other].end - spans[other].begin;
}

/* A slice and its base can have one address. Between two that are equally likely, the larger covers more. */
static int find_starting_at(int64_t address, bool *is_guess_ret)
{
    int best = -1;
    for (int i = *list_at(address) - 1; i >= 0; i = next_with_hash[i] - 1) {
        if (address_of(i) != address || !is_alive(&views[i]))
            continue;
        int order = best < 0 ? 1 : (int)likelihood_of(&views[i]) - (int)likelihood_of(&views[best]);
        if (order >= 0)
            *is_guess_ret = order == 0;
        if (order > 0 || (order == 0 && is_larger(i, best)))
            best = i;
    }
    return best;
}

static int find_around(int64_t address)
{
    int best = -1;
    for (int i = 0; i < remembered_count; i++)
        if (address >= spans[i].begin && address < spans[i].end && is_larger(i, best) && is_alive(&views[i]))
            best = i;
    return best;
}

const struct remembered_view *addresses_find(int64_t address, bool *is_guess_ret)
{
    *is_guess_ret = true;
    int found = find_starting_at(address, is_guess_ret);
    found = found >= 0 ? found : find_around(address);
    return found >= 0 ? &views[found] : NULL;
}

void addresses_note_call(void)
{
    last_call = now;
}
