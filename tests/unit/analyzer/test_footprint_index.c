#include <criterion/criterion.h>
#include <stridescope/overlap.h>

#include "analyzer/model/footprint_index.h"

enum { RANK = 3, SIDE = 40, ITEM = 4, ROW = SIDE * ITEM, PLANE = SIDE * ROW };

struct item {
    struct index_entry entry;
    struct ss_layout layout;
    int64_t sizes[RANK], strides[RANK];
    bool is_indexed;
};

static void place(struct item *item, int64_t offset, int64_t itemsize)
{
    item->layout = (struct ss_layout){offset, itemsize, RANK, item->sizes, item->strides};
    item->entry.region.layout = &item->layout;
    ss_layout_span(&item->layout, &item->entry.region.span);
}

static void make_random(struct item *item, GRand *random)
{
    static const int64_t strides[] = {0, 3, 4, -4, 8, 64, 64, -64, 68, 100, 512, 512, -512};
    for (int dim = 0; dim < RANK; dim++) {
        item->sizes[dim] = g_rand_int_range(random, 0, 50) ? g_rand_int_range(random, 1, 5) : 0;
        item->strides[dim] = strides[g_rand_int_range(random, 0, G_N_ELEMENTS(strides))];
    }
    place(item, g_rand_int_range(random, -1000, 1000), 1 << g_rand_int_range(random, 0, 4));
}

static bool meet(const struct item *a, const struct item *b)
{
    return ss_overlap(&a->layout, &b->layout, SS_DEFAULT_WORK, NULL) != SS_DISJOINT;
}

static void remove_all(struct footprint_index *index, struct item *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (items[i].is_indexed)
            index_remove(index, &items[i].entry);
    cr_assert(!index->root && !index->unsorted);
}

Test(footprint_index, misses_nothing_that_the_solver_finds)
{
    enum { ITEMS = 300, STEPS = 5000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autofree struct item *items = g_new0(struct item, ITEMS);
    struct footprint_index index = {0};
    size_t hits = 0;
    for (int step = 0; step < STEPS; step++) {
        struct item *item = &items[g_rand_int_range(random, 0, ITEMS)], query;
        item->is_indexed = !item->is_indexed;
        if (item->is_indexed) {
            make_random(item, random);
            index_add(&index, &item->entry);
        } else {
            index_remove(&index, &item->entry);
        }
        make_random(&query, random);
        index_find_meeting(&index, query.entry.region, found);
        for (item = items; item < items + ITEMS; item++) {
            bool is_hit = item->is_indexed && meet(item, &query), is_found = g_ptr_array_find(found, item, NULL);
            if (is_found ? !item->is_indexed : is_hit)
                cr_assert_fail("step %d, item %td", step, item - items);
            hits += is_hit;
        }
    }
    cr_assert_gt(hits, STEPS);
    remove_all(&index, items, ITEMS);
}

/* A box in a cube of SIDE elements each way, which starts at an odd address. */
static void make_box(struct item *item, const int64_t from[RANK], const int64_t sizes[RANK])
{
    *item = (struct item){.sizes = {sizes[0], sizes[1], sizes[2]}, .strides = {PLANE, ROW, ITEM}, .is_indexed = true};
    place(item, 1001 + from[0] * PLANE + from[1] * ROW + from[2] * ITEM, ITEM);
}

/* Cuts the cube into boxes of these sizes. Each must find itself alone. */
static void assert_told_apart(const int64_t sizes[RANK])
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autofree struct item *items = g_new(struct item, (size_t)SIDE * SIDE * SIDE);
    struct footprint_index index = {0};
    size_t count = 0;
    for (int64_t i = 0; i < SIDE; i += sizes[0])
        for (int64_t j = 0; j < SIDE; j += sizes[1])
            for (int64_t k = 0; k < SIDE; k += sizes[2]) {
                make_box(&items[count], (int64_t[]){i, j, k}, sizes);
                index_add(&index, &items[count++].entry);
            }
    for (size_t i = 0; i < count; i++) {
        index_find_meeting(&index, items[i].entry.region, found);
        if (found->len != 1 || found->pdata[0] != &items[i])
            cr_assert_fail("box %zu finds %u", i, found->len);
    }
    remove_all(&index, items, count);
}

Test(footprint_index, tells_slices_apart_whose_spans_cross)
{
    static const int64_t sizes[][RANK] = {{SIDE, SIDE, 1}, {SIDE, 1, SIDE}, {SIDE, 1, 1}, {1, SIDE, 1},
                                          {SIDE, 2, 2},    {1, 4, 4},       {4, 4, 4}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        assert_told_apart(sizes[i]);
}

Test(footprint_index, tells_growing_prefixes_apart)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    struct item prefixes[SIDE - 1], next;
    struct footprint_index index = {0};
    for (int64_t i = 0; i < SIDE - 1; i++) {
        make_box(&prefixes[i], (int64_t[]){0, 0, 0}, (int64_t[]){SIDE, i + 1, SIDE});
        index_add(&index, &prefixes[i].entry);
    }
    make_box(&next, (int64_t[]){0, SIDE - 1, 0}, (int64_t[]){SIDE, 1, SIDE});
    index_find_meeting(&index, next.entry.region, found);
    cr_assert_eq(found->len, 0);
    for (size_t i = 0; i < SIDE - 1; i++) {
        index_find_equal(&index, prefixes[i].entry.region, found);
        cr_assert(found->len == 1 && found->pdata[0] == &prefixes[i]);
    }
    remove_all(&index, prefixes, SIDE - 1);
}
