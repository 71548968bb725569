#include "tracer/hosts/numpy/selection.h"

void selection_free(struct selection *selection)
{
    while (selection->list_count)
        free(selection->lists[--selection->list_count]);
}

static bool add_list(struct selection *selection, struct python_items list, struct ss_layout target, int64_t limit)
{
    int64_t count = list.count, width = sizeof(int64_t);
    int64_t *values = count <= limit ? malloc((size_t)(count * width) + 1) : NULL;
    if (!values)
        return false;
    selection->lists[selection->list_count++] = values;
    bool is_mask = is_mask_list(list);
    for (ssize_t i = 0; i < count; i++) {
        values[i] = list.items[i] == py._Py_TrueStruct;
        if (is_mask ? !values[i] && list.items[i] != py._Py_FalseStruct : !integer_of(list.items[i], &values[i]))
            return false;
    }
    return index_set_add(&selection->set, is_mask ? INDEX_MASK : INDEX_SIGNED,
                         (struct ss_layout){(intptr_t)values, width, 1, &count, &width}, target);
}

static bool add_selector(struct selection *selection, PyObject *object, struct ss_layout target, int64_t limit)
{
    const struct array *array = as_array(object);
    if (!array)
        return add_list(selection, python_items(object), target, limit);
    struct ss_layout values = array_layout(array);
    char kind = dtype_kind(array->dtype);
    if (kind == 'b')
        return index_set_add(&selection->set, INDEX_MASK, values, target);
    return (kind == 'i' || kind == 'u') && is_native(array) && values.itemsize <= (int64_t)sizeof(int64_t) &&
           index_set_add(&selection->set, kind == 'i' ? INDEX_SIGNED : INDEX_UNSIGNED, values, target);
}

static void start(struct selection *selection, struct ss_layout layout, struct ss_layout piece)
{
    index_set_init(&selection->set);
    selection->piece = piece;
    selection->shift = piece.offset - layout.offset;
}

bool select_by_index(struct selection *ret, struct ss_layout layout, const struct index *index, int64_t limit)
{
    start(ret, layout, buffer_layout(&index->part));
    for (const struct selector *each = index->selectors; each < index->selectors + index->selector_count; each++) {
        int rank = as_mask(each->object) ? as_mask(each->object)->rank : 1;
        struct ss_layout target = {0, 1, rank, layout.sizes + each->dim, layout.strides + each->dim};
        if (!add_selector(ret, each->object, target, limit))
            return false;
    }
    return index_set_prepare(&ret->set, limit);
}

bool select_by_flat_key(struct selection *ret, struct ss_layout layout, PyObject *key, int64_t limit)
{
    int64_t size = layout_size(layout), one = 1;
    struct index index;
    enum index_form form =
        index_parse((struct ss_layout){0, 1, 1, &size, &one}, NULL, key ? key : py._Py_EllipsisObject, &index);
    start(ret, layout, (struct ss_layout){layout.offset, layout.itemsize});
    bool is_added = form == INDEX_BASIC
                        ? index_set_add(&ret->set, INDEX_RANGE, buffer_layout(&index.part), layout) != NULL
                        : form == INDEX_FANCY && add_selector(ret, index.selectors->object, layout, limit);
    return is_added && index_set_prepare(&ret->set, limit);
}

bool select_by_mask(struct selection *ret, struct ss_layout layout, struct ss_layout mask, int64_t limit)
{
    start(ret, layout, (struct ss_layout){layout.offset, layout.itemsize});
    return layout_size(layout) == layout_size(mask) && index_set_add(&ret->set, INDEX_MASK, mask, layout) &&
           index_set_prepare(&ret->set, limit);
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
    struct layout_iterator elements;
    iterator_start(&elements, layout);
    for (int64_t left = layout_size(layout); left > 0; left--)
        if (!are_zeros((const char *)iterator_next(&elements), layout.itemsize))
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
