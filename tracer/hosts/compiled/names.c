#include "tracer/hosts/compiled/names.h"

#include <ctype.h>
#include <stdio.h>

#include "tracer/python/frames.h"
#include "tracer/python/methods.h"

static bool copy_text(const PyObject *text, char *out, size_t size)
{
    if (!text || text->type != py.PyUnicode_Type)
        return false;
    python_copy_string(text, out, size);
    return true;
}

bool copy_text_attribute(PyObject *object, const char *attribute, char *out, size_t size)
{
    PYTHON_OWNED PyObject *text = python_attribute(object, attribute);
    return copy_text(text, out, size);
}

static const char *last_part(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot ? dot + 1 : path;
}

void name_operands(struct compiled_call *call, PyObject *names)
{
    struct python_items list = names ? python_items(names) : (struct python_items){0};
    FOR_EACH_OPERAND(operand, call)
        if (!copy_text(operand->facts.keyword, operand->name, sizeof operand->name) && operand->facts.position >= 0 &&
            operand->facts.position < list.count)
            copy_text(list.items[operand->facts.position], operand->name, sizeof operand->name);
}

/* Steps over one parameter, with its type and default. A bracket that opens optional parameters does not nest. */
static const char *skip_parameter(const char *text)
{
    for (int depth = 0; *text && *text != '\n' && (depth || (*text != ',' && *text != ')')); text++) {
        bool opens = *text == '(' || (*text == '[' && text[1] != ',');
        depth += opens - (depth && (*text == ')' || *text == ']'));
    }
    return text;
}

/* pybind11, f2py, OpenCV and Argument Clinic all begin a function's documentation with `name(a, b, ...)`. */
static void name_by_signature(struct compiled_call *call, const char *name, const char *documentation)
{
    const char *text = documentation ? strchr(documentation, '(') : NULL;
    size_t length = strlen(name);
    if (!text || (size_t)(text - documentation) < length || strncmp(text - length, name, length) != 0)
        return;
    for (int position = 0; *text == '(' || *text == ','; text = skip_parameter(text)) {
        text += 1 + strspn(text + 1, " [");
        if (*text == '*')
            return;
        if (!isalpha((unsigned char)*text) && *text != '_')
            continue;
        FOR_EACH_OPERAND(operand, call)
            if (operand->facts.position == position && !*operand->name)
                snprintf(operand->name, sizeof operand->name, "%.*s", (int)strcspn(text, " ,:=[])\n"), text);
        position++;
    }
}

void name_c_function(struct compiled_call *call)
{
    const struct method_call *method = call->facts.callee;
    const PyMethodDef *definition = method->hook->definition;
    const char *name = definition->ml_name ?: "";
    char module[64] = "";
    if (method->self && python_is_instance(method->self, py.PyModule_Type))
        copy_text_attribute(method->self, "__name__", module, sizeof module);
    snprintf(call->name, sizeof call->name, "%s%s%s", last_part(module), *module ? "." : "", name);
    name_operands(call, NULL);
    name_by_signature(call, name, definition->ml_doc);
}

/* Cython's and Numba's functions have a code object, like those of Python. */
void name_callable(struct compiled_call *call)
{
    const struct method_call *method = call->facts.callee;
    if (!copy_text_attribute(method->self, "__qualname__", call->name, sizeof call->name) &&
        !copy_text_attribute(method->self, "__name__", call->name, sizeof call->name))
        snprintf(call->name, sizeof call->name, "%s", last_part(FIELD(char *, method->self->type, TYPE_NAME)));
    /* f2py says "function dgemm". */
    const char *space = strrchr(call->name, ' ');
    if (space)
        memmove(call->name, space + 1, strlen(space));

    PYTHON_OWNED PyObject *code = python_attribute(method->self, "__code__");
    PYTHON_OWNED PyObject *names = python_attribute(code, "co_varnames");
    name_operands(call, names);
    char documentation[256];
    if (!names && copy_text_attribute(method->self, "__doc__", documentation, sizeof documentation))
        name_by_signature(call, last_part(call->name), documentation);
}
