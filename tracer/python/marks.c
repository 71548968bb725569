#include "tracer/python/marks.h"

#include <string.h>

#include "tracer/operation.h"
#include "tracer/python/stack.h"

enum { MAX_DESCRIBERS = 4 };

static object_describer *describers[MAX_DESCRIBERS];
static int describer_count;

void python_add_describer(object_describer *describer)
{
    if (describer_count < MAX_DESCRIBERS)
        describers[describer_count++] = describer;
}

bool stridescope_mark_object_v1(PyObject *object, const char *action, const char *label)
{
    enum mark_kind kind = MARK_NAMED;
    if (strcmp(action, "freeze") == 0)
        kind = MARK_FROZEN;
    else if (strcmp(action, "thaw") == 0)
        kind = MARK_THAWED;

    union operand_buffer buffer;
    for (int i = 0; i < describer_count; i++) {
        if (describers[i](object, &buffer.operand)) {
            report_mark(kind, python_stack(), 0, &buffer.operand, label);
            return true;
        }
    }
    return false;
}
