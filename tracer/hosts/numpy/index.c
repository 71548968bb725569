#include "tracer/hosts/numpy/index.h"

struct slice {
    PyObject head, *start, *stop, *step;
};

bool integer_of(PyObject *object, int64_t *ret)
{
    if (object->type == py.PyLong_Type) {
        int overflow;
        *ret = py.PyLong_AsLongAndOverflow(object, &overflow);
        *ret = overflow ? overflow * INT64_MAX : *ret;
        return true;
    }
    if (!py.PyType_IsSubtype(object->type, numpy.integer_type) || python_is_heap_type(object->type))
        return false;
    *ret = py.PyNumber_AsSsize_t(object, NULL);
    if (*ret != -1 || !py.PyErr_Occurred())
        return true;
    py.PyErr_Clear();
    return false;
}

/* Leaves `*ret` as it is for None. */
static inline bool bound_of(PyObject *object, int64_t size, int64_t lowest, int64_t *ret)
{
    if (object == py._Py_NoneStruct)
        return true;
    if (!integer_of(object, ret))
        return false;
    *ret += *ret < 0 ? size : 0;
    *ret = *ret < lowest ? lowest : *ret;
    *ret = *ret > size + lowest ? size + lowest : *ret;
    return true;
}

static bool cut(struct layout_buffer *part, const struct slice *slice, int64_t size, int64_t stride)
{
    int64_t step = 1;
    if (slice->step != py._Py_NoneStruct && (!integer_of(slice->step, &step) || !step || step == INT64_MIN))
        return false;
    int64_t lowest = step < 0 ? -1 : 0, start = step < 0 ? size - 1 : 0, stop = step < 0 ? -1 : size;
    if (!bound_of(slice->start, size, lowest, &start) || !bound_of(slice->stop, size, lowest, &stop))
        return false;
    int64_t length = step < 0 ? start - stop : stop - start;
    if (length <= 0)
        return buffer_append(part, 0, stride);
    int64_t count = step == 1 ? length : (length - 1) / (step < 0 ? -step : step) + 1;
    part->offset += start * stride;
    return buffer_append(part, count, count > 1 ? step * stride : stride);
}

static int dims_used_by(PyObject *entry)
{
    if (entry == py._Py_NoneStruct || entry == py._Py_EllipsisObject)
        return 0;
    return as_mask(entry) ? as_mask(entry)->rank : 1;
}

static OUT_OF_LINE enum index_form select_field(struct ss_layout layout, PyObject *dtype, PyObject *name,
                                                struct index *ret)
{
    struct layout_buffer *part = &ret->part;
    PYTHON_OWNED PyObject *fields = dtype && dtype_kind(dtype) == 'V' ? python_attribute(dtype, "fields") : NULL;
    PYTHON_OWNED PyObject *field = fields ? py.PyObject_GetItem(fields, name) : NULL;
    struct python_items parts = field ? python_items(field) : (struct python_items){0};
    int64_t offset;
    if (parts.count < 2 || !integer_of(parts.items[1], &offset)) {
        py.PyErr_Clear();
        return INDEX_UNKNOWN;
    }
    ret->kind = dtype_kind(parts.items[0]);
    part->offset += offset;
    part->itemsize = dtype_itemsize(parts.items[0]);
    for (int dim = 0; dim < layout.rank; dim++)
        buffer_append(part, layout.sizes[dim], layout.strides[dim]);
    return INDEX_BASIC;
}

/* Selected dimensions stay where the selectors and integers are if those are adjacent, and otherwise go first. */
static int find_selected_at(struct python_items entries, const int *kept_before)
{
    ssize_t first = -1, count = 0;
    for (ssize_t i = 0; i < entries.count; i++) {
        if (entries.items[i]->type == py.PySlice_Type || !dims_used_by(entries.items[i]))
            continue;
        first = first < 0 ? i : first;
        if (i != first + count++)
            return 0;
    }
    return first < 0 ? 0 : kept_before[first];
}

enum index_form index_parse(struct ss_layout layout, PyObject *dtype, PyObject *key, struct index *ret)
{
    struct layout_buffer *part = &ret->part;
    part->offset = layout.offset;
    part->itemsize = layout.itemsize;
    ret->kind = dtype ? dtype_kind(dtype) : 0;
    part->rank = ret->selector_count = 0;
    if (key->type == py.PyUnicode_Type)
        return select_field(layout, dtype, key, ret);

    struct python_items entries = tuple_or_single(&key);
    int dim = 0, kept_before[SS_MAX_RANK];
    if (entries.count > SS_MAX_RANK)
        return INDEX_UNKNOWN;
    for (ssize_t i = 0; i < entries.count; i++) {
        PyObject *entry = entries.items[i];
        bool is_understood = dim < layout.rank;
        int64_t position;
        kept_before[i] = part->rank;
        if (entry->type == py.PySlice_Type) {
            is_understood = is_understood && cut(part, (struct slice *)entry, layout.sizes[dim], layout.strides[dim]);
            dim++;
        } else if (entry == py._Py_NoneStruct) {
            is_understood = buffer_append(part, 1, 0);
        } else if (entry == py._Py_EllipsisObject) {
            int end = layout.rank;
            for (ssize_t later = i + 1; later < entries.count; later++)
                end -= dims_used_by(entries.items[later]);
            for (is_understood = true; dim < end; dim++)
                is_understood &= buffer_append(part, layout.sizes[dim], layout.strides[dim]);
        } else if (is_understood && integer_of(entry, &position)) {
            position += position < 0 ? layout.sizes[dim] : 0;
            is_understood = position >= 0 && position < layout.sizes[dim];
            part->offset += is_understood ? position * layout.strides[dim++] : 0;
        } else if (ret->selector_count < MOST_SELECTORS && (as_array(entry) || entry->type == py.PyList_Type)) {
            ret->selectors[ret->selector_count++] = (struct selector){entry, dim};
            dim += dims_used_by(entry);
            is_understood &= dim <= layout.rank && dims_used_by(entry);
        } else {
            is_understood = false;
        }
        if (!is_understood)
            return INDEX_UNKNOWN;
    }
    for (; dim < layout.rank; dim++)
        if (!buffer_append(part, layout.sizes[dim], layout.strides[dim]))
            return INDEX_UNKNOWN;
    if (!ret->selector_count)
        return INDEX_BASIC;
    ret->selected_at = find_selected_at(entries, kept_before);
    return INDEX_FANCY;
}

bool clips_or_wraps(PyObject *mode)
{
    enum { RAISE = 2 };
    int64_t number;
    if (!mode || mode == py._Py_NoneStruct)
        return false;
    if (integer_of(mode, &number))
        return number != RAISE;
    return mode->type == py.PyUnicode_Type && py.PyUnicode_CompareWithASCIIString(mode, "raise") != 0;
}

int axis_of(PyObject *given, const struct array *array)
{
    int64_t axis;
    if (!given || !integer_of(given, &axis) || axis < -array->rank || axis >= array->rank)
        return -1;
    return (int)(axis < 0 ? axis + array->rank : axis);
}
