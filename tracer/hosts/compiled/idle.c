#include "tracer/hosts/compiled/idle.h"

#include "tracer/hosts/compiled/addresses.h"
#include "tracer/python/stack.h"
#include "tracer/record/definitions.h"
#include "tracer/record/trace.h"

enum { LOOP_CALLS = 64, SKIPPED_CALLS = 15 };

static uint64_t idle_position; /* any record ends the short cut */
static struct idle_call {
    uint64_t signature;
    int skips_left;
} idle_calls[LOOP_CALLS];

/* 0 if an argument might hide an array. */
static uint64_t signature_of(const struct method_call *method)
{
    struct method_arguments arguments = method_arguments(method);
    ssize_t count = arguments.positional.count + (arguments.names ? python_tuple_items(arguments.names).count : 0);
    uint64_t signature =
        id_mix(python_stack_hash(python_running_frame()), (uintptr_t)method->self ^ idle_position << 48);
    if (arguments.dictionary)
        return 0;
    for (ssize_t i = 0; i < count; i++) {
        PyObject *object = arguments.positional.items[i];
        if (object->type == py.PyLong_Type) {
            if (remembered_count && py.PyLong_AsLongAndOverflow(object, &(int){0}) > UINT32_MAX)
                return 0;
        } else if (object->type != py.PyFloat_Type && object != py._Py_NoneStruct) {
            const struct array_type *type = python_array_type(object);
            union operand_buffer buffer;
            const struct operand_record *record = &buffer.operand;
            if (!type || !type->describe(object, &buffer.operand))
                return 0;
            signature = id_mix(signature, record->data + (uint64_t)record->offset + (uint64_t)i);
            for (int dim = 0; dim < 2 * record->rank; dim++)
                signature = id_mix(signature, (uint64_t)record->dims[dim]);
        }
    }
    return id_mix(signature, (uintptr_t)method->hook);
}

void idle_note(const struct method_call *method)
{
    idle_position = trace_position();
    uint64_t signature = signature_of(method);
    idle_calls[signature % LOOP_CALLS] = (struct idle_call){signature, signature ? SKIPPED_CALLS : 0};
}

bool idle_skips(const struct method_call *method)
{
    if (!idle_position || idle_position != trace_position())
        return false;
    uint64_t signature = signature_of(method);
    struct idle_call *call = &idle_calls[signature % LOOP_CALLS];
    return call->signature == signature && call->skips_left-- > 0;
}
