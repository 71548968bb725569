#include <criterion/criterion.h>

#include "analyzer/id_table.h"

Test(id_table, agrees_with_a_hash_table)
{
    enum { STEPS = 200000, IDS = 3000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) expected = g_hash_table_new(NULL, NULL);
    struct id_table table = {0};
    cr_assert_null(id_table_remove(&table, 0));
    for (size_t step = 1; step <= STEPS; step++) {
        /* Squares collide, which evenly spaced ids hardly do. */
        uint64_t root = (uint64_t)g_rand_int_range(random, 0, IDS), id = root * root;
        void *key = GSIZE_TO_POINTER(id), *before = g_hash_table_lookup(expected, key);
        bool adds = g_rand_boolean(random);
        if (id_table_find(&table, id) != before ||
            (adds ? id_table_set(&table, id, GSIZE_TO_POINTER(step)) : id_table_remove(&table, id)) != before)
            cr_assert_fail("step %zu", step);
        if (adds)
            g_hash_table_insert(expected, key, GSIZE_TO_POINTER(step));
        else
            g_hash_table_remove(expected, key);
    }
    g_autoptr(GPtrArray) values = id_table_take_all(&table);
    cr_assert_eq(values->len, g_hash_table_size(expected));
    cr_assert_null(id_table_find(&table, 1));
}
