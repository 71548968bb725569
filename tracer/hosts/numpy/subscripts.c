#include "tracer/hosts/numpy/hooks.h"
#include "tracer/hosts/numpy/records.h"
#include "tracer/python/slots.h"

static const struct numpy_operator get_item = {"ndarray.__getitem__", STRIDESCOPE_LOOKS_LIKE_VIEW, {{"self"}}};
static const struct numpy_operator get_flat = {"flatiter.__getitem__", STRIDESCOPE_LOOKS_LIKE_VIEW, {{"self"}}};

/* `element` is NULL if it is not known which one. */
static PyObject *report_element(const struct array *array, const struct part *element, PyObject *result)
{
    struct numpy_call call;
    call_init(&call, &get_item);
    call_add_array(&call, 0, element ? READS : READS_SOME, array, element, 0);
    if (dtype_kind(array->dtype) == 'V' && !call.is_urgent && as_record(result))
        call_add_record(&call, 0, STRIDESCOPE_RESULT, as_record(result));
    call_start(&call);
    call_finish_status(&call, 0);
    return result;
}

static HOT_PATH OUT_OF_LINE PyObject *report_keyed_element(struct array *array, PyObject *key, PyObject *result)
{
    struct index index;
    bool is_understood = index_parse(array_layout(array), array->dtype, key, &index) == INDEX_BASIC;
    struct part element = index_part(&index);
    return report_element(array, is_understood ? &element : NULL, result);
}

static PyObject *(*real_get_item)(struct array *array, PyObject *key);

static HOT_PATH PyObject *on_get_item(struct array *array, PyObject *key)
{
    PyObject *result = real_get_item(array, key);
    if (!result || as_array(result) || !numpy_is_in_use())
        return report_derived(&get_item, &array->head, READS_SOME, result);
    return report_keyed_element(array, key, result);
}

static PyObject *(*real_iterate)(struct array *array, ssize_t position);

static PyObject *on_iterate(struct array *array, ssize_t position)
{
    PyObject *result = real_iterate(array, position);
    if (!result || array->rank != 1 || position < 0 || !numpy_is_in_use())
        return report_derived(&get_item, &array->head, READS_SOME, result);
    struct part element = {{(intptr_t)(array->data + position * array->strides[0]), dtype_itemsize(array->dtype)},
                           dtype_kind(array->dtype)};
    return report_element(array, &element, result);
}

static PyObject *(*real_get_flat)(PyObject *iterator, PyObject *key);

static PyObject *on_get_flat(PyObject *iterator, PyObject *key)
{
    PYTHON_OWNED PyObject *array = python_attribute(iterator, "base");
    return report_derived(&get_flat, array, READS_SOME, real_get_flat(iterator, key));
}

bool hook_subscripts(void)
{
    return hook_slot(numpy.array_type, SLOT_GET_ITEM, on_get_item, &real_get_item) &&
           hook_slot(numpy.array_type, SLOT_SEQUENCE_ITEM, on_iterate, &real_iterate) &&
           hook_slot(numpy.flatiter_type, SLOT_GET_ITEM, on_get_flat, &real_get_flat);
}
