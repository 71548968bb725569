#include "tracer/python/marks.h"

#include <string.h>

#include "tracer/python/arrays.h"
#include "tracer/python/stack.h"
#include "tracer/record/frozen.h"
#include "tracer/record/operation.h"

static const struct blind_spot unknown_object = {
    "freeze", "freeze() got something that is not a strided tensor or array, so nothing was frozen",
    "Freeze the tensors of a module, list or dictionary one by one."};

unsigned freeze_count;

void stridescope_mark_object_v1(PyObject *object, const char *action, const char *label)
{
    enum mark_kind kind = MARK_NAMED;
    if (strcmp(action, "freeze") == 0)
        kind = MARK_FROZEN;
    else if (strcmp(action, "thaw") == 0)
        kind = MARK_THAWED;

    union operand_buffer buffer;
    freeze_count += kind == MARK_FROZEN;
    if (python_introduce_array(object, &buffer.operand))
        report_user_mark(kind, (struct caller){0}, &buffer.operand, label);
    else if (kind == MARK_FROZEN && python_is_supported())
        report_unchecked(&unknown_object, python_stack());
}
