/* The tree is ordered by size class, then start. Within a class, a span that meets another starts close to it. */
#include "analyzer/span_index.h"

enum { LONGEST_SCANNED_LIST = 8 };

static int size_class(struct ss_span span)
{
    return span.end - span.begin <= 1 ? 0 : (int)g_bit_storage((gulong)(span.end - span.begin - 1));
}

static gint compare(gconstpointer first, gconstpointer second)
{
    const struct span_entry *a = first, *b = second;
    int class_a = size_class(a->span), class_b = size_class(b->span);
    if (class_a != class_b)
        return class_a - class_b;
    if (a->span.begin != b->span.begin)
        return a->span.begin < b->span.begin ? -1 : 1;
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void span_index_add(struct span_index *index, struct span_entry *entry)
{
    entry->link = (GList){entry};
    g_queue_push_tail_link(&index->unsorted, &entry->link);
}

void span_index_remove(struct span_index *index, struct span_entry *entry)
{
    if (entry->link.data)
        g_queue_unlink(&index->unsorted, &entry->link);
    else
        g_tree_remove(index->tree, entry);
}

void span_index_clear(struct span_index *index)
{
    g_clear_pointer(&index->tree, g_tree_destroy);
}

static void sort_list(struct span_index *index)
{
    if (!index->tree)
        index->tree = g_tree_new(compare);
    for (GList *link; (link = g_queue_pop_head_link(&index->unsorted));) {
        struct span_entry *entry = g_steal_pointer(&link->data);
        index->size_classes |= UINT64_C(1) << size_class(entry->span);
        g_tree_insert(index->tree, entry, entry);
    }
}

static void search_class(const struct span_index *index, int class, struct ss_span span, GPtrArray *found)
{
    /* An entry of this class that starts here or earlier ends before `span` begins. */
    struct span_entry before = {{span.begin - (INT64_C(1) << class), span.begin}};
    for (GTreeNode *node = g_tree_lower_bound(index->tree, &before); node; node = g_tree_node_next(node)) {
        struct span_entry *entry = g_tree_node_key(node);
        if (size_class(entry->span) != class || entry->span.begin >= span.end)
            break;
        if (ss_spans_meet(entry->span, span))
            g_ptr_array_add(found, entry);
    }
}

void span_index_search(struct span_index *index, struct ss_span span, GPtrArray *found)
{
    g_ptr_array_set_size(found, 0);
    if (index->unsorted.length > LONGEST_SCANNED_LIST)
        sort_list(index);
    for (const GList *link = index->unsorted.head; link; link = link->next)
        if (ss_spans_meet(((struct span_entry *)link->data)->span, span))
            g_ptr_array_add(found, link->data);
    for (uint64_t classes = index->size_classes; classes; classes &= classes - 1)
        search_class(index, __builtin_ctzll(classes), span, found);
}
