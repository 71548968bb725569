#include "tracer/python/instructions.h"

#include "tracer/python/frames.h"

enum { CACHE = 0, UNIT = 2, LONGEST_INSTRUCTION = 6 * UNIT };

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

/* Since 3.12 profilers and debuggers replace opcodes, and only `co_code` tells what was there. */
bool python_is_star_call(struct python_place place)
{
    const char *units = python_layout.code_instructions == NONE
                            ? FIELD(char *, place.code, python_layout.code_bytes) + BYTES_DATA
                            : (const char *)place.code + python_layout.code_instructions;
    if (place.offset < 0 || units[place.offset] == CACHE)
        return false;
    bool is_plain = (unsigned char)units[place.offset] == python_layout.op_star_call;
    if (is_plain || python_minor_version() < 12)
        return is_plain;
    int state = python_take_gil(), offset = place.offset, opcode = next_opcode(place.code, &offset);
    python_release_gil(state);
    return opcode == python_layout.op_star_call && offset == place.offset;
}

bool python_is_storing(struct python_place place)
{
    int opcode = place.code ? next_opcode(place.code, &place.offset) : NONE;
    return opcode != NONE && (opcode == python_layout.op_store_subscr || opcode == python_layout.op_store_slice ||
                              opcode == python_layout.op_store_attr);
}

bool python_drops_result(struct python_place place, struct python_place now)
{
    if (!now.code || now.code != place.code || now.offset < place.offset ||
        now.offset > place.offset + LONGEST_INSTRUCTION)
        return false;
    place.offset += UNIT;
    return next_opcode(now.code, &place.offset) == python_layout.op_pop_top && now.offset <= place.offset;
}
