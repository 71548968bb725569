#include "tests/unit/solver/oracle.h"

#include <criterion/criterion.h>
#include <string.h>

struct element {
    int64_t begin, end;
    int owner;
};

int64_t random_between(GRand *random, int64_t low, int64_t high)
{
    uint64_t bits = (uint64_t)g_rand_int(random) << 32;
    bits |= g_rand_int(random);
    return (int64_t)(low + bits % ((__int128)high - low + 1));
}

static void list_elements(const struct ss_layout *layout, int dim, int64_t address, int owner, GArray *elements)
{
    if (dim == layout->rank) {
        struct element element = {address, address + layout->itemsize, owner};
        g_array_append_val(elements, element);
        return;
    }
    for (int64_t i = 0; i < layout->sizes[dim]; i++)
        list_elements(layout, dim + 1, address + i * layout->strides[dim], owner, elements);
}

static int by_address(const void *a, const void *b)
{
    const struct element *first = a, *second = b;
    return (first->begin > second->begin) - (first->begin < second->begin);
}

enum ss_verdict brute_force(const struct ss_layout *a, const struct ss_layout *b)
{
    g_autoptr(GArray) elements = g_array_new(false, false, sizeof(struct element));
    list_elements(a, 0, a->offset, 0, elements);
    if (b)
        list_elements(b, 0, b->offset, 1, elements);
    g_array_sort(elements, by_address);
    int64_t ends[2] = {INT64_MIN, INT64_MIN};
    for (guint i = 0; i < elements->len; i++) {
        struct element element = g_array_index(elements, struct element, i);
        if (element.begin < ends[b ? !element.owner : 0])
            return SS_OVERLAP;
        ends[element.owner] = element.end;
    }
    return SS_DISJOINT;
}

static bool element_holds(const struct ss_layout *layout, const int64_t *index, int64_t byte)
{
    __int128 address = layout->offset;
    for (int dim = 0; dim < layout->rank; dim++) {
        if (index[dim] < 0 || index[dim] >= layout->sizes[dim])
            return false;
        address += (__int128)index[dim] * layout->strides[dim];
    }
    return address <= byte && byte < address + layout->itemsize;
}

enum ss_verdict solve_checked(const struct ss_layout *a, const struct ss_layout *b, uint64_t work)
{
    struct ss_witness witness;
    memset(&witness, 0xff, sizeof witness);
    enum ss_verdict verdict = b ? ss_overlap(a, b, work, &witness) : ss_self_overlap(a, work, &witness);
    cr_assert_eq(verdict, b ? ss_overlap(a, b, work, NULL) : ss_self_overlap(a, work, NULL));
    if (verdict != SS_OVERLAP)
        return verdict;
    cr_assert(element_holds(a, witness.first, witness.byte));
    cr_assert(element_holds(b ?: a, witness.second, witness.byte));
    cr_assert(b || memcmp(witness.first, witness.second, a->rank * sizeof *witness.first) != 0);
    return verdict;
}
