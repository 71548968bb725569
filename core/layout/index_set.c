#include "core/layout/index_set.h"

struct subscript *index_set_add(struct index_set *set, enum index_kind kind, struct ss_layout values,
                                struct ss_layout target)
{
    if (set->subscript_count == INDEX_MAX_RANK || values.rank > INDEX_MAX_RANK || target.rank > INDEX_MAX_RANK)
        return NULL;
    struct subscript *subscript = &set->subscripts[set->subscript_count++];
    subscript->kind = kind;
    subscript->address = values.offset;
    subscript->itemsize = values.itemsize;
    subscript->values.rank = subscript->target.rank = 0;
    dims_append_range(&subscript->values, values, 0, values.rank);
    dims_append_range(&subscript->target, target, 0, target.rank);
    return subscript;
}

static int64_t value_address(const struct subscript *subscript, int64_t position)
{
    return layout_address_at(dims_layout(&subscript->values, subscript->address, 1), position);
}

/* The first true position from `position` on, or the mask's length. */
static int64_t find_true(const struct subscript *mask, int64_t position)
{
    int64_t end = dims_size(&mask->values);
    while (position < end && !*(const char *)value_address(mask, position))
        position++;
    return position;
}

/* A mask runs along the last dimension of the common shape. */
static int64_t next_of_mask(struct subscript *mask, int64_t position)
{
    bool goes_on = position < mask->true_count ? position : position % mask->true_count;
    return mask->cursor = find_true(mask, goes_on ? mask->cursor + 1 : 0);
}

static int64_t read_index(struct subscript *subscript, int64_t position)
{
    if (subscript->kind == INDEX_MASK)
        return next_of_mask(subscript, position);
    int64_t address = value_address(subscript, position);
    if (subscript->kind == INDEX_RANGE)
        return address;
    uint64_t bits = 0, sign = subscript->kind == INDEX_SIGNED ? UINT64_C(1) << (8 * subscript->itemsize - 1) : 0;
    if (subscript->itemsize == sizeof bits)
        memcpy(&bits, (const void *)address, sizeof bits);
    else
        memcpy(&bits, (const void *)address, (size_t)subscript->itemsize);
    return (int64_t)((bits ^ sign) - sign);
}

bool index_set_offset(struct index_set *set, int64_t position, int64_t *ret)
{
    bool is_in_range = true;
    *ret = layout_address_at(dims_layout(&set->walk, 0, 1), position);
    for (struct subscript *each = set->subscripts; each < set->subscripts + set->subscript_count; each++) {
        int64_t count = dims_size(&each->target), index = read_index(each, position);
        is_in_range &= index >= -count && index < count;
        if (is_in_range)
            *ret = layout_address_at(dims_layout(&each->target, *ret, 1), index < 0 ? index + count : index);
    }
    return is_in_range;
}

static int64_t count_true(const struct subscript *mask)
{
    struct layout_iterator entries;
    iterator_start(&entries, dims_layout(&mask->values, mask->address, 1));
    int64_t count = 0;
    for (int64_t left = dims_size(&mask->values); left > 0; left--)
        count += *(const char *)iterator_next(&entries) != 0;
    return count;
}

static void broadcast_dims(struct index_dims *dims, const struct index_dims *shape)
{
    struct index_dims wider = *shape;
    struct ss_layout narrow = dims_layout(dims, 0, 1), common = dims_layout(shape, 0, 1);
    layout_broadcast(&narrow, &common, wider.strides, &narrow);
    *dims = wider;
}

bool index_set_prepare(struct index_set *set, int64_t most_steps)
{
    struct subscript *begin = set->subscripts, *end = begin + set->subscript_count;
    struct index_dims common = set->walk;
    for (struct subscript *each = begin; each < end; each++) {
        if (dims_size(&each->values) > most_steps)
            return false;
        bool is_mask = each->kind == INDEX_MASK;
        each->true_count = is_mask ? count_true(each) : 0;
        common.rank = broadcast_sizes(common.rank, common.sizes, is_mask ? 1 : each->values.rank,
                                      is_mask ? &each->true_count : each->values.sizes, common.sizes);
        if (common.rank < 0)
            return false;
    }
    broadcast_dims(&set->walk, &common);
    set->count = dims_size(&common);
    for (struct subscript *each = begin; each < end; each++) {
        if (each->kind != INDEX_MASK)
            broadcast_dims(&each->values, &common);
        /* A mask is scanned once for each row of the common shape. */
        else if (each->true_count &&
                 saturated_product(set->count / each->true_count, dims_size(&each->values)) > most_steps)
            return false;
    }
    return set->count <= most_steps;
}
