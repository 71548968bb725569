#include "tracer/python/holders/choices.h"

#include <string.h>

#include "tracer/hook/patch.h"
#include "tracer/python/holders/conventions.h"
#include "tracer/python/holders/flow.h"
#include "tracer/python/holders/routes.h"

/* In instructions: how far apart the test and the two assignments may be. */
enum { NEAR = 200, MOST_CALLS = 6 };

/* A function that may make the choice. It is running, or else a method of the object at the end of `self`. */
struct chooser {
    const struct function *function;
    const struct call *call;
    const struct path *self;
};

/* A whole number is more likely a size or a key, which comes with a live view. */
static bool is_score(PyObject *value)
{
    const struct operand_record *tensor = tensor_of(value);
    return tensor ? !tensor->rank && tensor->kind == STRIDESCOPE_FLOAT
                  : value && strstr(object_class_name(value), "float");
}

static bool evaluate_score(const struct chooser *chooser, const struct expression *score, struct path *path_ret)
{
    if (chooser->call)
        return is_score(path_evaluate(path_ret, chooser->call, score));
    *path_ret = *chooser->self;
    return score->kind == EXPRESSION_ATTRIBUTE && score->left == expression_root(score) &&
           score->left->object == chooser->function->variables[0] && path_add_attribute(path_ret, score->object) &&
           is_score(path_end(path_ret)->value);
}

/* A search for the nearest of many objects begins anew each time, and is for an object that goes on living. */
static bool outlasts_write(const struct chooser *chooser, const struct expression *score, int test)
{
    const struct function *function = chooser->function;
    if (chooser->call && !flow_keeps(function, NULL, chooser->call->instruction, test) &&
        expression_root(score) == score)
        return false;
    for (int i = test; i >= 0; i--) {
        const struct expression *reset = flow_assignment_at(function, i);
        if (reset && expression_begins_with(score, reset->left) && (!chooser->call || flow_keeps(function, NULL, i, i)))
            return false;
    }
    return true;
}

/* `if cost(point) < cost(best): best = point` works the score out anew each time. */
static bool compares_calls(const struct expression *test, const struct expression *keep)
{
    const char *callee = test->kind == EXPRESSION_COMPARISON ? expression_callee(test->left) : "";
    return *callee && strcmp(callee, "len") != 0 && strcmp(callee, "id") != 0 &&
           strcmp(callee, expression_callee(test->right)) == 0 &&
           (expression_mentions(test->left->right, keep->left) || expression_mentions(test->right->right, keep->left));
}

/* Whether a branch before `first` compares the target of the assignment with the value that it gets. */
static bool sets_score(const struct chooser *chooser, const struct expression *assignment,
                       const struct expression *keep, int first, struct path *score_ret)
{
    const struct function *function = chooser->function;
    for (int i = first - 1; i >= 0 && i > first - NEAR; i--) {
        const struct instruction *branch = &function->instructions[i];
        const struct expression *test =
            branch->target != NO_INSTRUCTION && branch->expression && branch->expression->kind == EXPRESSION_COMPARISON
                ? branch->expression->left
                : NULL;
        /* `is_best = cost < lowest` */
        const struct expression *named =
            test && test->kind == EXPRESSION_VARIABLE ? flow_definition(function, test->object, i) : NULL;
        test = named ? named->right : test;
        const struct expression *score = expression_find_mention(test, assignment->left);
        if (!score || !expressions_share_variable(test, assignment->right, score) || !outlasts_write(chooser, score, i))
            continue;
        score_ret->length = 0;
        if (assignment == keep && compares_calls(test, keep))
            return true;
        if (evaluate_score(chooser, score, score_ret))
            return true;
    }
    return false;
}

static bool run_together(const struct function *function, int first, int last)
{
    for (int i = first > NEAR ? first - NEAR : 0; i < last; i++) {
        const struct instruction *instruction = &function->instructions[i];
        bool lands_between = instruction->target > first && instruction->target <= last;
        if (i < first ? lands_between : !lands_between && !instruction->falls_through)
            return false;
    }
    return true;
}

static bool chooses(const struct chooser *chooser, const struct step *holder, struct path *score_ret)
{
    const struct function *function = chooser->function;
    enum expression_kind kind = step_is_variable(holder) ? EXPRESSION_VARIABLE : EXPRESSION_ATTRIBUTE;
    for (int i = 0; i < function->instruction_count; i++) {
        const struct expression *keep = flow_assignment_at(function, i);
        if (!keep || keep->left->kind != kind || keep->left->object != holder->label || !keep->right ||
            keep->right->kind == EXPRESSION_UPDATE)
            continue;
        for (int j = i > NEAR ? i - NEAR : 0; j < function->instruction_count && j < i + NEAR; j++) {
            const struct expression *other = flow_assignment_at(function, j);
            if (other && run_together(function, i < j ? i : j, i < j ? j : i) &&
                sets_score(chooser, other, keep, i < j ? i : j, score_ret))
                return true;
        }
    }
    return false;
}

static bool uses_name(PyObject *code, const PyObject *name)
{
    struct python_items names = python_items(FIELD(PyObject *, code, python_layout.code_names));
    for (ssize_t i = 0; i < names.count; i++)
        if (names.items[i] == name)
            return true;
    return false;
}

static bool method_chooses(const struct path *path, int step, struct path *score_ret)
{
    static struct path self;
    self = *path;
    self.length = step;
    const struct step *holder = &path->steps[step];
    for (PyObject *type = holder->container->type; type; type = FIELD(PyObject *, type, TYPE_BASE)) {
        PyObject *methods = object_attributes(type), *name, *method;
        for (ssize_t position = 0; methods && py.PyDict_Next(methods, &position, &name, &method);) {
            PyObject *code = method->type == py.PyFunction_Type ? py.PyFunction_GetCode(method) : NULL;
            const struct function *function = code && uses_name(code, holder->label) ? function_of_code(code) : NULL;
            if (function && function->positional_count &&
                chooses(&(struct chooser){function, NULL, &self}, holder, score_ret))
                return true;
        }
    }
    return false;
}

static bool is_chosen_at(const struct call *call, const struct path *path, int step, struct path *score_ret)
{
    const struct step *holder = &path->steps[step];
    if (!step)
        return chooses(&(struct chooser){call->function, call}, holder, score_ret);
    if (holder->kind != STEP_ATTRIBUTE)
        return false;
    for (int depth = 0; depth < MOST_CALLS && (call = call_at(depth)); depth++)
        if (uses_name((PyObject *)call->function->entry.address, holder->label) &&
            chooses(&(struct chooser){call->function, call}, holder, score_ret))
            return true;
    return method_chooses(path, step, score_ret);
}

bool choice_find(const struct call *call, const struct path *path, struct choice *choice_ret)
{
    /* A tensor or a collection of them is a value. An object is one only if it is a model. */
    for (int step = path->length - 1; step >= 0; step--) {
        choice_ret->step = step;
        if (is_chosen_at(call, path, step, &choice_ret->score))
            return true;
        if (path->steps[step].kind != STEP_KEY && path->steps[step].kind != STEP_INDEX &&
            !is_trainable(path_end(path)->value))
            return false;
    }
    return false;
}
