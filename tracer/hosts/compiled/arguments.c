#include "tracer/hosts/compiled/arguments.h"

#include "tracer/hosts/compiled/addresses.h"
#include "tracer/hosts/compiled/foreign.h"
#include "tracer/hosts/compiled/idle.h"
#include "tracer/hosts/compiled/memoryviews.h"

/* A longer list or tuple that does not begin with an array is taken to hold none. */
enum { SHORT_SEQUENCE = 16, DEEPEST_SEQUENCE = 2 };

/* In a type's flags. */
static const unsigned long IS_INTEGER = 1UL << 24, IS_TUPLE = 1UL << 26, IS_TEXT_OR_TYPE = 3UL << 27 | 1UL << 31;

__thread uint64_t generated_code_stack;

PyObject *behind_memoryview(PyObject *object)
{
    bool is_open = object->type == py.PyMemoryView_Type && memoryview_buffer(object);
    return is_open ? memoryview_buffer(object)->obj ?: object : object;
}

static bool ensure_call(struct gathering *gathering)
{
    return gathering->call || (gathering->call = compiled_call_create(0, NULL, NULL));
}

static void place(struct gathering *gathering, struct compiled_operand *operand)
{
    struct call_facts *facts = &gathering->call->facts;
    facts->parameter_count += !gathering->is_added;
    gathering->is_added = true;
    operand->buffer.operand.parameter = (uint8_t)(facts->parameter_count - 1);
    operand->buffer.operand.item = gathering->item;
    operand->facts.position = gathering->position;
    operand->facts.keyword = gathering->keyword;
    gathering->has_address |= operand->facts.is_bare_address;
}

static void gather_array(struct gathering *gathering, const struct array_type *type, PyObject *array, bool may_end)
{
    struct compiled_operand *operand = ensure_call(gathering) ? compiled_call_add(gathering->call, type, array) : NULL;
    if (!operand)
        return;
    if (may_end)
        py.Py_IncRef(array);
    operand->facts.owns_object = may_end;
    operand->facts.is_bare_address = gathering->passes_addresses;
    place(gathering, operand);
}

bool gather_address(struct gathering *gathering, int64_t word)
{
    bool is_guess;
    const struct remembered_view *view = word >= LOWEST_ADDRESS ? addresses_find(word, &is_guess) : NULL;
    struct compiled_operand *operand = view && ensure_call(gathering)
                                           ? compiled_call_add_known(gathering->call, view->type, &view->buffer.operand)
                                           : NULL;
    if (!operand)
        return false;
    operand->view_lifeline = view->view_lifeline;
    operand->storage_lifeline = view->storage_lifeline;
    operand->facts.is_bare_address = true;
    operand->facts.is_guess = is_guess;
    operand->facts.is_readonly = view->is_readonly;
    /* One structure can hold several. */
    gathering->item += gathering->is_added;
    place(gathering, operand);
    return true;
}

static struct python_items items_of(const PyObject *object)
{
    return FIELD(unsigned long, object->type, TYPE_FLAGS) & IS_TUPLE ? python_tuple_items(object)
                                                                     : python_items(object);
}

static int64_t value_of_integer(PyObject *integer)
{
    return py.PyLong_AsLongAndOverflow(integer, &(int){0});
}

/* `may_end`: the call can take the object out of what holds it. */
static void search_object(struct gathering *gathering, PyObject *object, int depth, bool may_end)
{
    unsigned long flags = FIELD(unsigned long, object->type, TYPE_FLAGS);
    if (flags & IS_INTEGER && remembered_count)
        gather_address(gathering, value_of_integer(object));
    if (flags & (IS_INTEGER | IS_TEXT_OR_TYPE) || object->type == py.PyFloat_Type || object == py._Py_NoneStruct)
        return;
    PyObject *array = behind_memoryview(object);
    const struct array_type *type = python_array_type(array);
    if (type) {
        gather_array(gathering, type, array, may_end || array != object);
        return;
    }
    struct python_items sequence = items_of(object);
    if (!sequence.count && remembered_count)
        foreign_gather(gathering, object);
    if (depth == DEEPEST_SEQUENCE || (sequence.count > SHORT_SEQUENCE && !python_array_type(sequence.items[0])))
        return;
    for (ssize_t i = 0; i < sequence.count && i < MOST_OPERANDS; i++) {
        gathering->item = depth ? gathering->item + 1 : gathering->item > i ? gathering->item + 1 : (uint32_t)i + 1;
        search_object(gathering, sequence.items[i], depth + 1, true);
    }
}

void gather_start(struct gathering *gathering, int position, PyObject *keyword)
{
    gathering->position = position;
    gathering->keyword = keyword;
    gathering->item = 0;
    gathering->is_added = false;
}

void gather_object(struct gathering *gathering, PyObject *object)
{
    search_object(gathering, object, 0, true);
}

static inline void gather(struct gathering *gathering, PyObject *argument, int position, PyObject *keyword,
                          bool may_end)
{
    gather_start(gathering, position, keyword);
    search_object(gathering, argument, 0, may_end);
}

void gather_arguments(struct gathering *gathering, struct method_arguments arguments)
{
    struct python_items names = arguments.names ? python_tuple_items(arguments.names) : (struct python_items){0};
    int position = 0;
    for (; position < arguments.positional.count; position++)
        gather(gathering, arguments.positional.items[position], position, NULL, false);
    for (ssize_t i = 0; i < names.count; i++, position++)
        gather(gathering, arguments.positional.items[position], position, names.items[i], false);
    PyObject *keyword, *value;
    for (ssize_t at = 0; arguments.dictionary && py.PyDict_Next(arguments.dictionary, &at, &keyword, &value);)
        gather(gathering, value, position++, keyword, true);
}

static bool is_address_of_operand(const struct compiled_call *call, int64_t number)
{
    FOR_EACH_OPERAND(operand, call)
        if (ss_spans_meet(span_of(layout_of(operand)), (struct ss_span){number, number + 1}))
            return true;
    return false;
}

void add_number(struct compiled_call *call, int64_t number)
{
    /* Any other address may lead to the strides, as that of a plan or a descriptor does. */
    if (number > UINT32_MAX)
        call->facts.has_unknown_arguments |= number == INT64_MAX || !is_address_of_operand(call, number);
    else if (call->facts.number_count == MOST_NUMBERS)
        call->facts.has_unknown_arguments = true;
    else
        call->numbers[call->facts.number_count++] = number;
}

static bool is_numpy_integer(const PyObject *object)
{
    const char *name = FIELD(char *, object->type, TYPE_NAME);
    return strncmp(name, "numpy.int", strlen("numpy.int")) == 0 ||
           strncmp(name, "numpy.uint", strlen("numpy.uint")) == 0;
}

static void gather_number(struct compiled_call *call, PyObject *object, int depth)
{
    struct python_items sequence = items_of(object);
    if (FIELD(unsigned long, object->type, TYPE_FLAGS) & IS_INTEGER || is_numpy_integer(object))
        add_number(call, value_of_integer(object));
    else if (sequence.count && sequence.count <= MOST_NUMBERS && depth < DEEPEST_SEQUENCE)
        for (ssize_t i = 0; i < sequence.count; i++)
            gather_number(call, sequence.items[i], depth + 1);
    else if (object->type != py.PyFloat_Type && object != py._Py_NoneStruct && !python_array_type(object) &&
             !foreign_gather_numbers(call, object))
        call->facts.has_unknown_arguments = true;
}

void gather_numbers(struct compiled_call *call, struct method_arguments arguments)
{
    ssize_t count = arguments.positional.count + (arguments.names ? python_tuple_items(arguments.names).count : 0);
    for (ssize_t i = 0; i < count; i++)
        gather_number(call, arguments.positional.items[i], 0);
    PyObject *keyword, *value;
    for (ssize_t at = 0; arguments.dictionary && py.PyDict_Next(arguments.dictionary, &at, &keyword, &value);)
        gather_number(call, value, 0);
}

struct compiled_call *gathered_call(const struct gathering *gathering)
{
    if (!gathering->call || gathering->call->facts.count)
        return gathering->call;
    compiled_call_free(gathering->call);
    return NULL;
}

PyObject *call_and_report(const struct method_call *method, const struct gathering *gathering)
{
    struct compiled_call *call = gathered_call(gathering);
    if (!call)
        return method_forward(method);
    call->facts.callee = method;
    compiled_call_begin(call);
    if (gathering->has_address) {
        addresses_note_call();
        if (call->facts.is_compared)
            gather_numbers(call, method_arguments(method));
    }
    PyObject *result = method_forward(method);
    if (compiled_call_end(call, result != NULL) && result && !gathering->has_address)
        idle_note(method);
    return result;
}
