#include <criterion/criterion.h>
#include <stdlib.h>

#include "core/support/word_map.h"

enum { KEYS = 500, STEPS = 200000 };

/* Key 0 is among them, which a free slot has too. */
static uint64_t key_of(size_t number)
{
    return number * number * 48;
}

Test(word_map, agrees_with_an_array_while_keys_come_and_go)
{
    static char values[STEPS];
    struct word_map map = {0};
    void *expected[KEYS] = {0};
    size_t count = 0;
    cr_assert_null(word_map_remove(&map, 0));
    srand48(1);
    for (size_t step = 0; step < STEPS; step++) {
        size_t changed = (size_t)lrand48() % KEYS, asked = (size_t)lrand48() % KEYS;
        void *value = lrand48() % 2 ? &values[step] : NULL;
        if (value ? !word_map_set(&map, key_of(changed), value)
                  : word_map_remove(&map, key_of(changed)) != expected[changed])
            cr_assert_fail("the change of step %zu went wrong", step);
        count += !!value - !!expected[changed];
        expected[changed] = value;
        if (word_map_find(&map, key_of(asked)) != expected[asked] || map.count != count)
            cr_assert_fail("the map is wrong after step %zu", step);
    }
    word_map_clear(&map);
    cr_assert_null(word_map_find(&map, key_of(1)));
}
