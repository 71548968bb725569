#include "tracer/hosts/pytorch/recomputation.h"

#include "tracer/hosts/pytorch/autograd.h"
#include "tracer/hosts/pytorch/contents.h"
#include "tracer/hosts/pytorch/reassignments.h"
#include "tracer/hosts/pytorch/saved_views.h"
#include "tracer/record/address_table.h"
#include "tracer/record/operation.h"

enum { RECENT_REGIONS = 4096 };

atomic_bool recomputation_is_possible;

struct region {
    _Atomic uint64_t thread, sequence; /* where it began */
    _Atomic uint64_t number;
};

/* Those under hooks in order, and those of Functions by the sequence number of their node. */
static struct region hook_regions[RECENT_REGIONS], function_regions[RECENT_REGIONS];
static _Atomic uint64_t hook_region_count, last_number;

static __thread uint64_t current_number;
static __thread int nesting[REGION_KINDS];

/* The storages that a region has written. */
static struct address_table states;

void recomputation_enter_region(enum region_kind kind)
{
    const struct node *node = autograd_running_node();
    nesting[kind]++;
    if (node && node->is_recomputing)
        return;
    struct sequence start = autograd_next_sequence();
    struct region *region = kind == REGION_HOOKS ? &hook_regions[hook_region_count++ % RECENT_REGIONS]
                                                 : &function_regions[start.number % RECENT_REGIONS];
    region->thread = start.thread;
    region->sequence = start.number;
    region->number = current_number = ++last_number;
    recomputation_is_possible = true;
}

void recomputation_leave_region(enum region_kind kind)
{
    nesting[kind] -= nesting[kind] > 0;
}

/* The number of the region whose backward the node is running, or 0. */
static uint64_t region_of(const struct node *node)
{
    const struct region *region = &function_regions[node->made_at.number % RECENT_REGIONS];
    if (!node->is_recomputing)
        return region->thread == node->made_at.thread && region->sequence == node->made_at.number ? region->number : 0;
    uint64_t count = hook_region_count;
    for (uint64_t age = 1; age <= count && age <= RECENT_REGIONS; age++) {
        region = &hook_regions[(count - age) % RECENT_REGIONS];
        if (region->thread == node->made_at.thread && region->sequence <= node->made_at.number)
            return region->number;
    }
    return 0;
}

/* Apart from autograd's own saves, whose series is their thread. */
static uint64_t series_of(uint64_t thread)
{
    return ~thread;
}

static void report_read_again(const char *tensor, struct operand_record *operand, struct node *node, uint64_t region,
                              uint64_t stack)
{
    if (node->is_recomputing)
        reassignments_check(tensor, operand, node);
    if (!saved_views_find(operand, series_of(node->made_at.thread)))
        return;
    node->has_unpacked = true;
    contents_notice_unpack(operand);
    report_mark(MARK_UNPACKED, stack, region - 1, operand,
                node->is_recomputing ? "the recomputation of a checkpoint" : node->name);
}

static void report_first_read(const char *tensor, struct operand_record *operand, uint64_t stack)
{
    /* Buffers are often written again with the same values, and on a device that cannot be told from a change. */
    if ((operand->device_type || !nesting[REGION_HOOKS]) && !autograd_requires_grad(tensor))
        return;
    contents_follow_unchecked(operand);
    contents_notice_save(operand);
    if (saved_views_add(operand, series_of(autograd_next_sequence().thread)))
        report_mark(MARK_SAVED, stack, current_number, operand, NULL);
}

void recomputation_notice(const char *tensor, const struct operand_record *operand, uint64_t stack)
{
    struct node *node = autograd_running_node();
    uint64_t region = node ? region_of(node) : 0;
    bool is_in_forward = (nesting[REGION_HOOKS] || nesting[REGION_FUNCTION]) && !(node && node->is_recomputing);
    if (!region && !is_in_forward)
        return;
    const void *storage = (const void *)operand->storage;
    if (operand->use & STRIDESCOPE_WRITE) {
        address_table_add(&states, &(struct address_entry){storage}, sizeof(struct address_entry));
        return;
    }
    if (!(operand->use & (STRIDESCOPE_READ | USE_READ_IF_COPIED)) || address_table_contains(&states, storage))
        return;
    union operand_buffer copy;
    operand_copy(&copy.operand, operand);
    copy.operand.use = 0;
    if (region)
        report_read_again(tensor, &copy.operand, node, region, stack);
    copy.operand.view = operand->view;
    if (is_in_forward)
        report_first_read(tensor, &copy.operand, stack);
}

void recomputation_forget(const char *storage)
{
    address_table_remove(&states, storage);
}
