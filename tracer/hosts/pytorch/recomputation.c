#include "tracer/hosts/pytorch/recomputation.h"

#include "tracer/hosts/pytorch/autograd.h"
#include "tracer/hosts/pytorch/contents.h"
#include "tracer/hosts/pytorch/reassignments.h"
#include "tracer/hosts/pytorch/saved_views.h"
#include "tracer/record/address_table.h"
#include "tracer/record/operation.h"

enum { RECENT_REGIONS = 4096 };

atomic_bool recomputation_is_possible;

/* Where each began, by its number. */
static struct {
    _Atomic uint64_t thread, sequence;
} regions[RECENT_REGIONS];
static _Atomic uint64_t last_region;

static __thread uint64_t current_region;
static __thread int nesting;

/* The storages that a region has written. */
static struct address_table states;

static bool is_recomputing(const struct node *node)
{
    return node && node->is_recomputing;
}

void recomputation_enter_region(void)
{
    nesting++;
    if (is_recomputing(autograd_running_node()))
        return;
    struct sequence start = autograd_next_sequence();
    current_region = ++last_region;
    regions[current_region % RECENT_REGIONS].thread = start.thread;
    regions[current_region % RECENT_REGIONS].sequence = start.number;
    recomputation_is_possible = true;
}

void recomputation_leave_region(void)
{
    nesting -= nesting > 0;
}

/* The last one to begin before the node was made, or 0. */
static uint64_t region_of(struct sequence node)
{
    uint64_t last = last_region;
    for (uint64_t region = last; region && last - region < RECENT_REGIONS; region--)
        if (regions[region % RECENT_REGIONS].thread == node.thread &&
            regions[region % RECENT_REGIONS].sequence <= node.number)
            return region;
    return 0;
}

/* Apart from autograd's own saves, whose series is their thread. */
static uint64_t series_of(uint64_t thread)
{
    return ~thread;
}

static bool is_state(const struct operand_record *operand)
{
    if (!address_table_lock(&states, (const void *)operand->storage))
        return false;
    address_table_unlock();
    return true;
}

static void report_read_again(const char *tensor, struct operand_record *operand, struct node *node, uint64_t stack)
{
    uint64_t region = region_of(node->made_at);
    reassignments_check(tensor, operand, node);
    if (!region || !saved_views_find(operand, series_of(node->made_at.thread)))
        return;
    node->has_unpacked = true;
    contents_notice_unpack(operand);
    report_mark(MARK_UNPACKED, stack, region - 1, operand, "the recomputation of a checkpoint");
}

static void report_first_read(const char *tensor, struct operand_record *operand, uint64_t stack)
{
    /* Buffers are often written again with the same values, and on a device that cannot be told from a change. */
    if (operand->device_type && !autograd_requires_grad(tensor))
        return;
    contents_follow_unchecked(operand);
    contents_notice_save(operand);
    if (saved_views_add(operand, series_of(regions[current_region % RECENT_REGIONS].thread)))
        report_mark(MARK_SAVED, stack, current_region, operand, NULL);
}

void recomputation_notice(const char *tensor, const struct operand_record *operand, uint64_t stack)
{
    struct node *node = autograd_running_node();
    if (!nesting && !is_recomputing(node))
        return;
    if (operand->use & STRIDESCOPE_WRITE) {
        address_table_add(&states, &(struct address_entry){(const void *)operand->storage},
                          sizeof(struct address_entry));
        return;
    }
    if (!(operand->use & (STRIDESCOPE_READ | USE_READ_IF_COPIED)) || is_state(operand))
        return;
    union operand_buffer copy;
    memcpy(&copy, operand, operand_words(operand) * sizeof(uint64_t));
    copy.operand.use = 0;
    if (is_recomputing(node))
        report_read_again(tensor, &copy.operand, node, stack);
    else
        report_first_read(tensor, &copy.operand, stack);
}

void recomputation_forget(const char *storage)
{
    address_table_remove(&states, storage);
}
