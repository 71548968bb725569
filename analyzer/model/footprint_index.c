/* The tree is an AVL tree. GTree cannot keep a summary of each subtree. */
#include "analyzer/model/footprint_index.h"

#include <utlist.h>

enum { LONGEST_SCANNED_LIST = 8 };

struct index_node {
    struct footprint all; /* of the whole subtree */
    struct index_node *children[2];
    int height;
    struct footprint own;
    uint64_t number; /* orders equal footprints */
    struct index_entry *entry;
};

static int height_of(const struct index_node *node)
{
    return node ? node->height : 0;
}

static struct index_node *summarise(struct index_node *node)
{
    node->height = 1 + MAX(height_of(node->children[0]), height_of(node->children[1]));
    node->all = node->own;
    for (int side = 0; side < 2; side++)
        if (node->children[side])
            footprint_add(&node->all, &node->children[side]->all);
    return node;
}

/* These return the subtree's new root. */

static struct index_node *lift_child(struct index_node *node, int side)
{
    struct index_node *child = node->children[side];
    node->children[side] = child->children[!side];
    child->children[!side] = summarise(node);
    return summarise(child);
}

static struct index_node *balance(struct index_node *node)
{
    int side = height_of(node->children[1]) > height_of(node->children[0]);
    struct index_node *taller = node->children[side];
    if (!taller || taller->height < height_of(node->children[!side]) + 2)
        return summarise(node);
    if (taller->children[!side] && taller->children[!side]->height > height_of(taller->children[side]))
        node->children[side] = lift_child(taller, !side);
    return lift_child(node, side);
}

static struct index_node **child_towards(struct index_node *root, const struct index_node *node)
{
    int order = footprint_compare(&node->own, &root->own);
    return &root->children[order ? order > 0 : node->number > root->number];
}

static struct index_node *with_node(struct index_node *root, struct index_node *node)
{
    if (!root)
        return summarise(node);
    struct index_node **child = child_towards(root, node);
    *child = with_node(*child, node);
    return balance(root);
}

static struct index_node *without_first(struct index_node *root, struct index_node **first_ret)
{
    if (!root->children[0]) {
        *first_ret = root;
        return root->children[1];
    }
    root->children[0] = without_first(root->children[0], first_ret);
    return balance(root);
}

static struct index_node *without_node(struct index_node *root, const struct index_node *node)
{
    if (root != node) {
        struct index_node **child = child_towards(root, node);
        *child = without_node(*child, node);
        return balance(root);
    }
    if (!node->children[1])
        return node->children[0];
    struct index_node *later = without_first(node->children[1], &root);
    root->children[0] = node->children[0];
    root->children[1] = later;
    return balance(root);
}

void index_add(struct footprint_index *index, struct index_entry *entry)
{
    entry->node = NULL;
    DL_APPEND(index->unsorted, entry);
    index->unsorted_count++;
}

void index_remove(struct footprint_index *index, struct index_entry *entry)
{
    if (entry->node) {
        index->root = without_node(index->root, entry->node);
        g_free(entry->node);
    } else {
        DL_DELETE(index->unsorted, entry);
        index->unsorted_count--;
    }
}

static void sort_list(struct footprint_index *index)
{
    for (struct index_entry *entry = g_steal_pointer(&index->unsorted); entry; entry = entry->next) {
        entry->node = g_new(struct index_node, 1);
        *entry->node =
            (struct index_node){.own = footprint_of(entry->region), .number = index->nodes_made++, .entry = entry};
        index->root = with_node(index->root, entry->node);
    }
    index->unsorted_count = 0;
}

static void search_list(struct footprint_index *index, struct ss_span span, GPtrArray *found)
{
    found->len = 0;
    if (index->unsorted_count > LONGEST_SCANNED_LIST)
        sort_list(index);
    for (struct index_entry *entry = index->unsorted; entry; entry = entry->next)
        if (ss_spans_meet(entry->region.span, span))
            g_ptr_array_add(found, entry);
}

static void collect_meeting(const struct index_node *node, struct probe *probe, GPtrArray *found)
{
    for (; node && probe_may_meet(probe, &node->all); node = node->children[1]) {
        __builtin_prefetch(node->children[1]);
        collect_meeting(node->children[0], probe, found);
        if (probe_may_meet(probe, &node->own))
            g_ptr_array_add(found, node->entry);
    }
}

void index_find_meeting(struct footprint_index *index, struct region region, GPtrArray *found)
{
    search_list(index, region.span, found);
    if (!index->root)
        return;
    struct probe probe = probe_of(region);
    collect_meeting(index->root, &probe, found);
}

static void collect_equal(const struct index_node *node, const struct footprint *wanted, GPtrArray *found)
{
    for (int order; node; node = node->children[order >= 0]) {
        order = footprint_compare(wanted, &node->own);
        if (order == 0) {
            collect_equal(node->children[0], wanted, found);
            g_ptr_array_add(found, node->entry);
        }
    }
}

void index_find_equal(struct footprint_index *index, struct region region, GPtrArray *found)
{
    search_list(index, region.span, found);
    struct footprint wanted = footprint_of(region);
    collect_equal(index->root, &wanted, found);
}
