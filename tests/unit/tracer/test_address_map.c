#include <criterion/criterion.h>
#include <stdlib.h>

#include "tracer/address_map.h"

struct numbered {
    struct address_entry entry;
    size_t number;
};

Test(address_map, agrees_with_a_plain_array)
{
    enum { STEPS = 200000, OBJECTS = 3000 };
    static size_t expected[OBJECTS];
    struct address_map map = {0};
    unsigned seed = 1;
    for (size_t step = 1; step <= STEPS; step++) {
        /* Squares collide, which evenly spaced addresses hardly do. */
        uintptr_t object = (uintptr_t)rand_r(&seed) % OBJECTS;
        const void *address = (const void *)(1 + object * object);
        struct numbered *found = address_map_find(&map, address);
        if ((found ? found->number : 0) != expected[object])
            cr_assert_fail("step %zu finds the wrong entry", step);
        if (found && rand_r(&seed) % 2) {
            address_map_remove(&map, &found->entry);
            expected[object] = 0;
            continue;
        }
        struct numbered *added = address_map_add(&map, address, sizeof *added);
        if (added->number != expected[object])
            cr_assert_fail("step %zu adds the wrong entry", step);
        added->number = expected[object] = step;
    }
    free(map.slots);
}
