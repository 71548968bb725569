#include "tracer/hosts/numpy/picks.h"

#include <stdlib.h>
#include <string.h>

static bool allocate(struct picks *picks, int64_t count, int64_t limit)
{
    picks->count = 0;
    picks->selected.rank = 1;
    picks->selected.sizes[0] = count;
    picks->offsets = count <= limit ? calloc((size_t)count + 1, sizeof *picks->offsets) : NULL;
    return picks->offsets != NULL;
}

void picks_free(struct picks *picks)
{
    free(picks->offsets);
    picks->offsets = NULL;
}

bool picks_of_mask(struct ss_layout layout, struct ss_layout mask, int64_t limit, struct picks *ret)
{
    int64_t size = layout_size(layout);
    if (size != layout_size(mask) || !allocate(ret, size, limit))
        return false;
    ret->piece = (struct ss_layout){layout.offset, layout.itemsize};
    ret->shift = 0;
    struct walk elements, entries;
    walk_start(&elements, layout);
    walk_start(&entries, mask);
    for (int64_t i = 0; i < size; i++) {
        ret->offsets[ret->count] = walk_next(&elements) - layout.offset;
        ret->count += *(const char *)walk_next(&entries) != 0;
    }
    ret->selected.sizes[0] = (int64_t)ret->count;
    return true;
}

static bool pick(struct picks *picks, int64_t position, struct ss_layout line)
{
    position += position < 0 ? line.sizes[0] : 0;
    if (position < 0 || position >= line.sizes[0])
        return false;
    picks->offsets[picks->count++] = position * line.strides[0];
    return true;
}

static bool pick_by_list(struct picks *picks, struct python_items list, struct ss_layout line)
{
    for (ssize_t i = 0; i < list.count; i++) {
        int64_t position;
        if (!integer_of(list.items[i], &position) || !pick(picks, position, line))
            return false;
    }
    return true;
}

static bool pick_by_array(struct picks *picks, const struct array *array, struct ss_layout line)
{
    struct ss_layout layout = array_layout(array);
    char kind = dtype_kind(array->dtype);
    if ((kind != 'i' && kind != 'u') || FIELD(char, array->dtype, DTYPE_BYTE_ORDER) == '>' || layout.itemsize > 8)
        return false;
    struct walk walk;
    walk_start(&walk, layout);
    for (int64_t left = layout_size(layout); left > 0; left--) {
        uint64_t bits = 0, sign = kind == 'i' ? UINT64_C(1) << (8 * layout.itemsize - 1) : 0;
        memcpy(&bits, (const void *)walk_next(&walk), (size_t)layout.itemsize);
        if (!pick(picks, (int64_t)((bits ^ sign) - sign), line))
            return false;
    }
    return grid_broadcast(layout, layout, &picks->selected);
}

static bool picks_of_selector(struct ss_layout layout, struct selector selector, int64_t limit, struct picks *ret)
{
    const struct array *array = as_array(selector.object), *mask = as_mask(selector.object);
    struct ss_layout indexed = {0, 1, mask ? mask->rank : 1, layout.sizes + selector.dim,
                                layout.strides + selector.dim};
    if (mask)
        return picks_of_mask(indexed, array_layout(mask), limit, ret);
    struct python_items list = python_items(selector.object);
    if (!allocate(ret, array ? array_size(array) : list.count, limit))
        return false;
    if (array ? pick_by_array(ret, array, indexed) : pick_by_list(ret, list, indexed))
        return true;
    picks_free(ret);
    return false;
}

/* The offsets of `picks`, as a dense array of its own. */
static struct ss_layout table_of(struct picks *picks)
{
    struct grid *shape = &picks->selected;
    shape->offset = (intptr_t)picks->offsets;
    int64_t stride = shape->itemsize = sizeof *picks->offsets;
    for (int dim = shape->rank - 1; dim >= 0; stride *= shape->sizes[dim--])
        shape->strides[dim] = stride;
    return grid_layout(shape);
}

/* Adds the offsets of both, broadcast together. Frees `more`, and `total` too if it fails. */
static bool combine(struct picks *total, struct picks *more, int64_t limit)
{
    struct ss_layout tables[] = {table_of(total), table_of(more)};
    struct grid common = {.rank = tables[0].rank > tables[1].rank ? tables[0].rank : tables[1].rank}, spread;
    for (int dim = 0; dim < common.rank; dim++) {
        common.sizes[dim] = 1;
        for (const struct ss_layout *table = tables; table < tables + 2; table++)
            if (dim >= common.rank - table->rank && table->sizes[dim - (common.rank - table->rank)] != 1)
                common.sizes[dim] = table->sizes[dim - (common.rank - table->rank)];
    }
    struct picks sum;
    int64_t count = layout_size(grid_layout(&common));
    bool fits = allocate(&sum, count, limit);
    for (const struct ss_layout *table = tables; fits && table < tables + 2; table++) {
        struct walk walk;
        if ((fits = grid_broadcast(*table, grid_layout(&common), &spread)))
            walk_start(&walk, grid_layout(&spread));
        for (int64_t i = 0; fits && i < count; i++)
            sum.offsets[i] += *(const int64_t *)walk_next(&walk);
    }
    picks_free(total);
    picks_free(more);
    if (!fits)
        picks_free(&sum);
    *total = (struct picks){.offsets = sum.offsets, .count = (size_t)count, .selected = common};
    return fits;
}

bool picks_of_index(struct ss_layout layout, const struct index *index, int64_t limit, struct picks *ret)
{
    if (!picks_of_selector(layout, index->selectors[0], limit, ret))
        return false;
    for (int i = 1; i < index->selector_count; i++) {
        struct picks more;
        if (!picks_of_selector(layout, index->selectors[i], limit, &more)) {
            picks_free(ret);
            return false;
        }
        if (!combine(ret, &more, limit))
            return false;
    }
    ret->piece = grid_layout(&index->part);
    ret->shift = index->part.offset - layout.offset;
    return true;
}

static int64_t offset_of_position(struct ss_layout layout, int64_t position)
{
    int64_t offset = 0;
    for (int dim = layout.rank - 1; dim >= 0; position /= layout.sizes[dim--])
        offset += position % layout.sizes[dim] * layout.strides[dim];
    return offset;
}

bool picks_of_flat_key(struct ss_layout layout, PyObject *key, int64_t limit, struct picks *ret)
{
    int64_t size = layout_size(layout), one = 1;
    struct ss_layout positions = {0, 1, 1, &size, &one};
    struct index index;
    enum index_form form = index_parse(positions, NULL, key ? key : py._Py_EllipsisObject, &index);
    if (form == INDEX_BASIC) {
        positions = grid_layout(&index.part);
        if (!allocate(ret, layout_size(positions), limit))
            return false;
        struct walk walk;
        walk_start(&walk, positions);
        while ((int64_t)ret->count < ret->selected.sizes[0])
            ret->offsets[ret->count++] = walk_next(&walk);
    } else if (form == INDEX_UNKNOWN || !picks_of_index(positions, &index, limit, ret)) {
        return false;
    }
    for (size_t i = 0; i < ret->count; i++)
        ret->offsets[i] = offset_of_position(layout, ret->offsets[i]);
    ret->piece = (struct ss_layout){layout.offset, layout.itemsize};
    ret->shift = 0;
    return true;
}

/* All bytes are zero if the first is and each equals the next. */
static bool are_zeros(const char *bytes, int64_t count)
{
    return !count || (!*bytes && memcmp(bytes, bytes + 1, (size_t)count - 1) == 0);
}

static bool holds_only_zeros(const struct array *array)
{
    struct ss_layout layout = array_layout(array);
    if (array->flags & (ARRAY_C_CONTIGUOUS | ARRAY_F_CONTIGUOUS))
        return are_zeros(array->data, layout_size(layout) * layout.itemsize);
    struct walk walk;
    walk_start(&walk, layout);
    for (int64_t left = layout_size(layout); left > 0; left--)
        if (!are_zeros((const char *)walk_next(&walk), layout.itemsize))
            return false;
    return true;
}

bool selects_nothing(PyObject *object)
{
    const struct array *array = as_array(object);
    if (array)
        return !array_size(array) || (as_mask(object) && holds_only_zeros(array));
    if (!object || object->type != py.PyList_Type)
        return object == py._Py_FalseStruct;
    struct python_items list = python_items(object);
    for (ssize_t i = 0; i < list.count; i++)
        if (list.items[i] != py._Py_FalseStruct)
            return false;
    return true;
}

bool is_all_false(PyObject *object)
{
    return as_array(object) ? holds_only_zeros(as_array(object)) : selects_nothing(object);
}
