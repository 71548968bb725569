#include "tracer/python/instructions.h"

#include "tracer/python/api.h"

enum { FIRST_MINOR = 10, CACHE = 0, UNIT = 2, LONGEST_INSTRUCTION = 6 * UNIT };

/* From each version's `opcode` module. */
static const struct opcodes {
    int pop_top, store_subscr, store_slice, store_attr;
} versions[] = {{1, 60, 60, 95}, {1, 60, 60, 95}, {1, 60, 27, 95}, {32, 39, 38, 108}, {31, 38, 37, 110}};

static const struct opcodes *opcodes(void)
{
    size_t index = (size_t)python_minor_version() - FIRST_MINOR;
    return index < sizeof versions / sizeof *versions ? &versions[index] : NULL;
}

/* The first at or after `*offset`, as it was compiled and not as it has been specialised; -1 if there is none. */
static int next_opcode(void *code, int *offset)
{
    PyObject *type, *value, *traceback;
    py.PyErr_Fetch(&type, &value, &traceback);
    PYTHON_OWNED PyObject *bytes = python_attribute(code, "co_code");
    char *units = NULL;
    ssize_t length = 0;
    if (bytes)
        py.PyBytes_AsStringAndSize(bytes, &units, &length);
    py.PyErr_Restore(type, value, traceback);
    for (; *offset >= 0 && *offset < length; *offset += UNIT)
        if (units[*offset] != CACHE)
            return (unsigned char)units[*offset];
    return -1;
}

bool python_is_storing(struct python_place place)
{
    const struct opcodes *known = opcodes();
    int opcode = known && place.code ? next_opcode(place.code, &place.offset) : -1;
    return known && (opcode == known->store_subscr || opcode == known->store_slice || opcode == known->store_attr);
}

bool python_drops_result(struct python_place place, struct python_place now)
{
    const struct opcodes *known = opcodes();
    if (!known || !now.code || now.code != place.code || now.offset < place.offset ||
        now.offset > place.offset + LONGEST_INSTRUCTION)
        return false;
    place.offset += UNIT;
    return next_opcode(now.code, &place.offset) == known->pop_top && now.offset <= place.offset;
}
