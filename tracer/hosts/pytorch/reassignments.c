#include "tracer/hosts/pytorch/reassignments.h"

#include "tracer/hook/patch.h"
#include "tracer/hosts/pytorch/pseudo_operators.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/python/holders/holders.h"
#include "tracer/record/address_table.h"
#include "tracer/record/checksum.h"
#include "tracer/record/definitions.h"
#include "tracer/record/operation.h"

enum { REMEMBERED = 4, MOST_HASHED_BYTES = 1 << 28 };

/* What a tensor held. */
struct data {
    uint64_t address;
    uint64_t shape, strides; /* hashes; the first covers the type too */
    uint64_t checksum;       /* 0 if the bytes could not be read */
};

struct reassigned {
    struct address_entry entry; /* of the tensor */
    uint64_t thread;
    uint64_t forgotten_sequence; /* the latest that no longer is in the list */
    bool last_was_in_backward;
    int count;
    /* The first reassignment at each sequence number, oldest first. */
    struct reassignment {
        uint64_t sequence, stack;
        struct data old;
    } list[REMEMBERED];
};

static struct address_table table;

static struct data data_of(const struct operand_record *operand)
{
    size_t bytes = operand->rank * sizeof *operand->dims;
    return (struct data){operand->data + (uint64_t)operand->offset,
                         XXH3_64bits_withSeed(operand->dims, bytes, (uint64_t)operand->itemsize << 8 | operand->kind),
                         XXH3_64bits(operand->dims + operand->rank, bytes)};
}

static uint64_t checksum_of(const struct operand_record *operand)
{
    struct ss_layout layout = operand_layout(operand);
    struct ss_span span;
    bool is_in_storage = !operand->device_type && !(operand->storage_flags & STORAGE_GONE) &&
                         ss_layout_span(&layout, &span) &&
                         span.end <= (int64_t)(operand->data + operand->storage_bytes);
    if (!is_in_storage || checksum_cost(&layout) > MOST_HASHED_BYTES)
        return 0;
    /* The program may be replacing borrowed memory just because it has freed it. */
    return operand->storage_flags & STORAGE_BORROWED && !layout_is_readable(layout) ? 0 : checksum_layout(&layout);
}

static void remember(struct reassigned *reassigned, uint64_t sequence, uint64_t stack,
                     const struct operand_record *operand)
{
    if (reassigned->count && reassigned->list[reassigned->count - 1].sequence == sequence)
        return;
    if (reassigned->count == REMEMBERED) {
        reassigned->forgotten_sequence = reassigned->list[0].sequence;
        memmove(reassigned->list, reassigned->list + 1, (size_t)--reassigned->count * sizeof *reassigned->list);
    }
    struct reassignment *added = &reassigned->list[reassigned->count++];
    *added = (struct reassignment){sequence, stack, data_of(operand)};
    added->old.checksum = checksum_of(operand);
}

/* To whoever holds the new data, `weight.data = saved` is a copy. It restores nothing if they are the same bytes. */
static void show_as_copy(struct batch *operands, uint64_t stack)
{
    static const struct pseudo_operator assignment = {"an assignment to Tensor.data"};
    struct operand_record *each[2];
    int count = 0;
    batch_for_each(operand, operands)
        if (count < 2)
            each[count++] = (struct operand_record *)operand;
    if (count < 2 || !operands_are_identical(each[0], each[1]))
        return;
    each[0]->use = STRIDESCOPE_WRITE;
    each[1]->use = STRIDESCOPE_READ;
    holders_notice(operands, pseudo_operator_id(&assignment), stack);
}

void reassignments_notice(const char *tensor, struct batch *operands, uint64_t stack)
{
    show_as_copy(operands, stack);
    union operand_buffer buffer;
    /* A saved tensor has a holder besides the program.  */
    if (FIELD(uint32_t, tensor, REFERENCE_COUNT) < 2 || describe_tensor(tensor, &buffer.operand) != TENSOR_STRIDED)
        return;
    struct sequence next = autograd_next_sequence();
    bool is_in_backward = autograd_is_in_backward();
    struct reassigned first = {{tensor}, next.thread};
    address_table_add(&table, &first.entry, sizeof first);
    struct reassigned *reassigned = address_table_lock(&table, tensor);
    if (!reassigned)
        return;
    reassigned->last_was_in_backward = is_in_backward;
    if (reassigned->thread == next.thread)
        remember(reassigned, next.number, stack, &buffer.operand);
    address_table_unlock();
}

/* The first after the node was made, or NULL. */
static const struct reassignment *first_after(const struct reassigned *reassigned, struct sequence made_at)
{
    if (reassigned->thread != made_at.thread || reassigned->forgotten_sequence > made_at.number)
        return NULL;
    for (int i = 0; i < reassigned->count; i++)
        if (reassigned->list[i].sequence > made_at.number)
            return &reassigned->list[i];
    return NULL;
}

void reassignments_check(const char *tensor, const struct operand_record *operand, struct node *node)
{
    const struct reassigned *reassigned = address_table_lock(&table, tensor);
    if (!reassigned)
        return;
    const struct reassignment *found = first_after(reassigned, node->made_at);
    struct reassignment first = found ? *found : (struct reassignment){0};
    bool is_put_back = reassigned->last_was_in_backward;
    address_table_unlock();

    struct data now = data_of(operand), *old = &first.old;
    bool is_same_view = now.address == old->address && now.strides == old->strides;
    if (!found || now.shape != old->shape || (is_put_back && node->is_recomputing))
        return;
    now.checksum = old->checksum && now.strides == old->strides ? checksum_of(operand) : 0;
    /* Without values to compare, data that backward has fetched for itself is taken to be the right data. */
    if (now.checksum ? now.checksum != old->checksum : !is_put_back && !is_same_view) {
        node->has_unpacked = true;
        report_mark(MARK_REASSIGNED, first.stack, now.checksum != 0, operand, node->name);
    }
}

void reassignments_forget(const char *tensor)
{
    address_table_remove(&table, tensor);
}
