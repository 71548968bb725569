#include "tracer/python/code_facts.h"

#include <errno.h>

#include "tracer/python/bytecode.h"
#include "tracer/python/frames.h"
#include "tracer/python/stack.h"
#include "tracer/record/trace.h"

static bool has_name(struct python_items names, const char *name)
{
    for (ssize_t i = 0; i < names.count; i++)
        if (py.PyUnicode_CompareWithASCIIString(names.items[i], name) == 0)
            return true;
    return false;
}

static bool reaches_variables_unnamed(struct python_items names)
{
    static const char *const builtins[] = {"locals", "globals", "vars", "eval", "exec", "f_locals", "f_globals"};
    for (size_t i = 0; i < sizeof builtins / sizeof *builtins; i++)
        if (has_name(names, builtins[i]))
            return true;
    return false;
}

/* Whether a function or class that `code` defines may use the module's variable. Names are interned. */
static bool inner_code_may_use(PyObject *code, const PyObject *variable)
{
    PYTHON_OWNED PyObject *constants = python_attribute(code, "co_consts");
    struct python_items items = constants ? python_items(constants) : (struct python_items){0};
    for (ssize_t i = 0; i < items.count; i++) {
        if (items.items[i]->type != py.PyCode_Type)
            continue;
        PYTHON_OWNED PyObject *tuple = python_attribute(items.items[i], "co_names");
        struct python_items names = tuple ? python_items(tuple) : (struct python_items){0};
        for (ssize_t name = 0; name < names.count; name++)
            if (names.items[name] == variable)
                return true;
        if (!tuple || reaches_variables_unnamed(names) || inner_code_may_use(items.items[i], variable))
            return true;
    }
    return !constants;
}

/* What a class, an imported module or a notebook cell defines, other code can read. */
static bool is_whole_script(const void *frame)
{
    const void *caller = python_caller(frame);
    while (caller && python_is_shim(caller))
        caller = python_caller(caller);
    return !caller && !python_frame_is_in(frame, "<stdin>");
}

static bool is_visible_elsewhere(const void *frame, int module_variable)
{
    PyObject *code = (PyObject *)python_code(frame);
    PYTHON_OWNED PyObject *tuple = python_attribute(code, "co_names");
    struct python_items names = tuple ? python_items(tuple) : (struct python_items){0};
    if (!tuple || module_variable >= names.count || reaches_variables_unnamed(names))
        return true;
    return module_variable >= 0 && (!is_whole_script(frame) || inner_code_may_use(code, names.items[module_variable]));
}

static void report_facts(enum record_kind kind, const void *frame, uint64_t stack)
{
    static int (*stack_effect)(int, int);
    stack_effect = stack_effect ? stack_effect : python_symbol("PyCompile_OpcodeStackEffect");
    struct python_place place = python_place(frame);
    PYTHON_OWNED PyObject *bytes = python_attribute(place.code, "co_code");
    char *units;
    ssize_t length;
    if (!stack_effect || !bytes || py.PyBytes_AsStringAndSize(bytes, &units, &length))
        return;
    struct bytecode code = {(const unsigned char *)units, (int)length, python_minor_version(), stack_effect};
    if (kind == RECORD_AFTER_COPY) {
        struct after_copy_record record = bytecode_after_copy(&code, place.offset);
        record.stack = stack;
        trace_append(kind, 0, &record, sizeof record / sizeof(uint64_t));
        return;
    }
    struct result_use use = bytecode_result_use(&code, place.offset);
    if (use.record.fate >= RESULT_NAMED && is_visible_elsewhere(frame, use.module_variable))
        use.record.fate = RESULT_KEPT;
    use.record.stack = stack;
    trace_append(kind, 0, &use.record, sizeof use.record / sizeof(uint64_t));
}

void python_define_code_facts(enum record_kind kind, const void *frame, uint64_t stack)
{
    int saved_errno = errno;
    frame = python_innermost_recorded(frame);
    /* The facts are about the frame alone, whoever has called it. */
    uint64_t id = frame ? id_mix(id_of_kind(kind, python_frame_key(frame)), RECORD_FRAME) : 0;
    if (frame && !is_defined(id)) {
        int state = python_take_gil();
        PyObject *type, *value, *traceback;
        py.PyErr_Fetch(&type, &value, &traceback);
        report_facts(kind, frame, stack);
        py.PyErr_Restore(type, value, traceback);
        python_release_gil(state);
        mark_defined(id);
    }
    mark_defined(id_of_kind(kind, stack));
    errno = saved_errno;
}
