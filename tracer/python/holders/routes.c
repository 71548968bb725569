#include "tracer/python/holders/routes.h"

#include <string.h>

#include "tracer/python/arrays.h"
#include "tracer/python/holders/flow.h"

enum {
    MOST_MENTIONS = 24,
    DEEPEST_EXPRESSION = 32,
    MOST_DEFINITIONS = 5,
    MOST_SKIPPED = 3,
    FARTHEST_MAKER = 8,
    DEEPEST_MAKER = 6,
    MOST_ASSIGNMENTS = 8,
    NEAR_CALLS = 2
};
/* In references. An optimizer keeps each parameter in a list, and they are all worth finding. */
enum { MENTION_BUDGET = 1200, GUESS_BUDGET = 80 };

/* ---- The paths that an expression mentions ---- */

struct mentions {
    int count;
    struct mention {
        const struct expression *path;
        bool is_weak; /* its value goes through a call or an operator first */
    } each[MOST_MENTIONS];
};

static void gather(struct mentions *mentions, const struct expression *expression, bool is_weak, int depth)
{
    if (!expression || mentions->count == MOST_MENTIONS || depth == DEEPEST_EXPRESSION)
        return;
    if (expression_root(expression)) {
        mentions->each[mentions->count++] = (struct mention){expression, is_weak};
        /* An index can be a tensor too. */
        for (; expression; expression = expression->left)
            gather(mentions, expression->right, true, depth + 1);
        return;
    }
    bool is_new_value = expression->kind == EXPRESSION_CALL || expression->kind == EXPRESSION_ARITHMETIC ||
                        expression->kind == EXPRESSION_COMPARISON;
    is_weak |= depth && is_new_value;
    gather(mentions, expression->left, is_weak, depth + 1);
    gather(mentions, expression->right, is_weak, depth + 1);
}

const struct expression *expression_find_mention(const struct expression *expression, const struct expression *path)
{
    struct mentions mentions = {0};
    gather(&mentions, expression, false, 0);
    for (int i = 0; i < mentions.count; i++)
        if (expression_begins_with(mentions.each[i].path, path))
            return mentions.each[i].path;
    return NULL;
}

bool expressions_share_variable(const struct expression *a, const struct expression *b, const struct expression *except)
{
    struct mentions mentions = {0};
    gather(&mentions, a, false, 0);
    for (int i = 0; i < mentions.count; i++)
        if (mentions.each[i].path != except && expression_mentions(b, expression_root(mentions.each[i].path)))
            return true;
    return false;
}

/* Where a statement such as `all.append(x)`, `all += (x,)` or `self.last = x` puts the variable, or NULL. */
static const struct expression *place_stored_in(const struct expression *statement, const PyObject *variable)
{
    bool is_assignment = statement && statement->kind == EXPRESSION_ASSIGNMENT;
    if (!statement || (!is_assignment && strcmp(expression_callee(statement), "append") != 0))
        return NULL;
    struct mentions mentions = {0};
    gather(&mentions, statement->right, false, 1);
    for (int i = 0; i < mentions.count; i++)
        if (!mentions.each[i].is_weak && mentions.each[i].path->kind == EXPRESSION_VARIABLE &&
            mentions.each[i].path->object == variable)
            return is_assignment ? statement->left : statement->left->left;
    return NULL;
}

bool call_has_stored(const struct call *call, const PyObject *variable, int since, const struct operand_record *bytes)
{
    static struct hop place;
    for (int i = since + 1; i < call->instruction; i++) {
        const struct expression *target = place_stored_in(call->function->instructions[i].expression, variable);
        if (target && flow_keeps(call->function, variable, since, i) && hop_find(&place, call, target, bytes) &&
            place.path.length > 1)
            return true;
    }
    return false;
}

bool call_returns(const struct call *call, const struct expression *path, const PyObject *tensor)
{
    static struct path returned;
    for (int i = call->instruction; path && i < call->function->instruction_count; i++) {
        const struct expression *statement = call->function->instructions[i].expression;
        struct mentions mentions = {0};
        if (statement && statement->kind == EXPRESSION_RETURN)
            gather(&mentions, statement, false, 0);
        for (int j = 0; j < mentions.count; j++)
            if (!mentions.each[j].is_weak && (expression_begins_with(path, mentions.each[j].path) ||
                                              (tensor && expression_begins_with(mentions.each[j].path, path) &&
                                               path_evaluate(&returned, call, mentions.each[j].path) == tensor)))
                return true;
    }
    return false;
}

/* ---- Evaluating them ---- */

enum outcome {
    LOST,
    ARRIVED,
    STOPPED, /* at a tensor, or where only running code could go on */
};

static bool start_path(const struct call *call, const struct expression *variable, struct path *path)
{
    return variable->number == NOT_LOCAL ? call_global(call, variable->object, path)
                                         : call_variable(call, variable->number, path);
}

static bool add_item(const struct call *call, const struct expression *key, struct path *path)
{
    static struct path key_path;
    if (key && key->kind == EXPRESSION_CONSTANT)
        return key->object ? path_add_item(path, key->object) : path_add_index(path, key->number);
    return key && key->kind == EXPRESSION_VARIABLE && start_path(call, key, &key_path) &&
           path_add_item(path, key_path.steps->value);
}

static enum outcome evaluate(const struct call *call, const struct expression *expression, struct path *path, int depth)
{
    if (expression->kind == EXPRESSION_VARIABLE)
        return start_path(call, expression, path) ? ARRIVED : LOST;
    enum outcome outcome = depth < DEEPEST_EXPRESSION ? evaluate(call, expression->left, path, depth + 1) : LOST;
    bool is_attribute = expression->kind == EXPRESSION_ATTRIBUTE;
    if (outcome == LOST || python_array_type(path_end(path)->value))
        return outcome == LOST || (is_attribute && attribute_is_metadata(expression->object)) ? LOST : STOPPED;
    if (outcome == STOPPED || expression->kind == EXPRESSION_ELEMENT)
        return STOPPED;
    return (is_attribute ? path_add_attribute(path, expression->object) : add_item(call, expression->right, path))
               ? ARRIVED
               : STOPPED;
}

PyObject *path_evaluate(struct path *path, const struct call *call, const struct expression *expression)
{
    return expression_root(expression) && evaluate(call, expression, path, 0) == ARRIVED ? path_end(path)->value : NULL;
}

/* What to look for in one expression. */
struct wish {
    const struct operand_record *bytes;
    const PyObject *object;         /* NULL, or the argument that the callee got */
    int ordinal;                    /* how many earlier arguments were that same object */
    const struct expression *taken; /* only if there is nothing else */
};

enum { EXACT, STRONG, WEAK, TAKEN, NO_MATCH };

static bool is_wished_for(PyObject *value, const struct wish *wish)
{
    /* The callee may have got it inside `*args`, which the caller knows nothing of. */
    const struct operand_record *tensor = wish->object && python_array_type(wish->object) ? NULL : tensor_of(value);
    return tensor ? tensor->view == wish->bytes->view : value == wish->object;
}

static int rank_of(const struct mention *mention, PyObject *value, const struct wish *wish)
{
    const struct operand_record *tensor = value == wish->object ? NULL : tensor_of(value);
    if (value != wish->object && !(tensor && operands_meet(tensor, wish->bytes)))
        return NO_MATCH;
    if (mention->path == wish->taken)
        return TAKEN;
    if (mention->is_weak)
        return WEAK;
    return is_wished_for(value, wish) ? EXACT : STRONG;
}

static bool search_mentions(const struct mentions *mentions, const struct path *paths, const struct wish *wish,
                            const struct expression *left_out, struct path *path_ret, int *mention_ret)
{
    search_start(wish->bytes, wish->object, MENTION_BUDGET);
    for (int i = 0; i < mentions->count; i++)
        if (paths[i].length && mentions->each[i].path != left_out)
            search_add(&paths[i], i);
    return search_next(path_ret, mention_ret);
}

static bool find_mention(struct hop *hop, const struct call *call, const struct expression *expression,
                         const struct wish *wish)
{
    static struct path paths[MOST_MENTIONS];
    struct mentions mentions = {0};
    gather(&mentions, expression, false, 0);
    enum outcome outcomes[MOST_MENTIONS];
    int best = 0, best_rank = NO_MATCH, ties = 0;
    for (int i = 0; i < mentions.count; i++) {
        if ((outcomes[i] = evaluate(call, mentions.each[i].path, &paths[i], 0)) == LOST)
            paths[i].length = 0;
        int rank = paths[i].length ? rank_of(&mentions.each[i], path_end(&paths[i])->value, wish) : NO_MATCH;
        ties = rank < best_rank ? 0 : ties + (rank == best_rank);
        if (rank < best_rank || (rank == best_rank && ties <= wish->ordinal))
            best = i, best_rank = rank;
    }
    if (best_rank == NO_MATCH) {
        if (!search_mentions(&mentions, paths, wish, wish->taken, &hop->path, &best) &&
            !(wish->taken && search_mentions(&mentions, paths, wish, NULL, &hop->path, &best)))
            return false;
        /* The very tensor that is wanted may come after another one over its bytes, or after itself. */
        static struct path later;
        bool may_be_other = (wish->object && python_array_type(wish->object)) || hop->path.length == 2;
        int left = may_be_other ? wish->ordinal + !is_wished_for(hop_tensor(hop), wish) : 0;
        for (int tag; left && search_next(&later, &tag);) {
            if (is_wished_for(path_end(&later)->value, wish)) {
                hop->path = later;
                best = tag;
                left--;
            }
        }
    } else {
        hop->path.length = paths[best].length;
        memcpy(hop->path.steps, paths[best].steps, (size_t)paths[best].length * sizeof(struct step));
    }
    hop->kind = HOP_OPERAND;
    hop->call = call;
    hop->mention = mentions.each[best].path;
    hop->is_weak = mentions.each[best].is_weak;
    hop->definition = NULL;
    hop->is_argument = false;
    hop->named_steps = paths[best].length;
    hop->is_named = hop_is_direct(hop) || (outcomes[best] == STOPPED && !hop->is_weak &&
                                           !(expression->kind == EXPRESSION_CALL && expression->left == hop->mention));
    return true;
}

bool hop_find(struct hop *hop, const struct call *call, const struct expression *expression,
              const struct operand_record *bytes)
{
    return find_mention(hop, call, expression, &(struct wish){bytes});
}

/* ---- Following the route ---- */

static bool is_parameter(const struct hop *hop)
{
    return hop_variable(hop)->kind != STEP_GLOBAL && hop_variable(hop)->position < hop->call->function->parameter_count;
}

bool hop_is_self(const struct hop *hop)
{
    return is_parameter(hop) && hop_variable(hop)->position == 0 && call_is_method(hop->call);
}

bool route_starts_at(const struct route *route, const struct step *variable)
{
    FOR_EACH_HOP(hop, route)
        if (holders_are_equal(step_holder(hop_variable(hop)), step_holder(variable)))
            return true;
    return false;
}

bool hop_is_given_up(const struct hop *hop)
{
    const struct expression *assignments[MOST_ASSIGNMENTS];
    int count = flow_assignments(hop->call->function, hop->call->instruction, assignments, MOST_ASSIGNMENTS);
    for (int i = 0; i < count; i++)
        if (expression_begins_with(hop->mention, assignments[i]->left))
            return true;
    return false;
}

/* If `outer` has arrived at the variable of `inner`, it goes on as that does, so that it ends in a tensor too. */
static bool complete_path(struct hop *outer, const struct hop *inner)
{
    int rest = hop_tensor(outer) == hop_variable(inner)->value ? inner->path.length - 1 : 0;
    if (outer->path.length + rest > MOST_STEPS)
        return false;
    memcpy(outer->path.steps + outer->path.length, inner->path.steps + 1, (size_t)rest * sizeof(struct step));
    outer->path.length += rest;
    return true;
}

/* Two routes that have come different ways so far do not join if they need not. */
static const struct expression *taken_by_other(const struct route *route)
{
    const struct route *other = route->other;
    int next = route->count, last = next - 1;
    /* All variables of a comprehension come from its one hidden parameter, also those of `zip(a, b)`. */
    last -= last > 0 && text_of(hop_variable(&route->hops[last])->label)[0] == '.';
    bool have_parted =
        other && next < other->count && (!next || other->hops[last].mention != route->hops[last].mention);
    return have_parted ? other->hops[next].mention : NULL;
}

/* After `self.x = f()`, a method's `self.x` has come from there. */
static const struct expression *definition_of(const struct hop *hop, int before, const PyObject **value_ret)
{
    const struct function *function = hop->call->function;
    const struct expression *definition =
        hop_is_self(hop) && hop->mention ? flow_attribute_definition(function, hop->mention, before) : NULL;
    *value_ret = definition ? hop_tensor(hop) : hop_variable(hop)->value;
    return definition ? definition : flow_definition(function, hop_variable(hop)->label, before);
}

/* For `args[2]`: how many earlier entries of the tuple are that same tensor. */
static int count_equal_entries(const struct hop *hop)
{
    const struct step *entry = path_end(&hop->path);
    if (hop->path.length != 2 || entry->kind != STEP_INDEX || !object_class_is(entry->container, "tuple"))
        return 0;
    struct python_items entries = python_items(entry->container);
    int count = 0;
    for (int i = 0; i < entry->position && i < entries.count; i++)
        count += entries.items[i] == entry->value;
    return count;
}

/* Returns the last hop. */
static struct hop *follow_definitions(struct route *route, const struct operand_record *bytes)
{
    struct hop *hop = &route->hops[route->count - 1];
    const struct call *call = hop->call;
    int before = call->instruction;
    for (int i = 0; i < MOST_DEFINITIONS && route->count < MOST_HOPS; i++) {
        struct wish wish = {bytes, .ordinal = count_equal_entries(hop), .taken = taken_by_other(route)};
        const struct expression *definition = definition_of(hop, before, &wish.object);
        hop->definition = hop->definition ? hop->definition : definition;
        if (!definition || !find_mention(hop + 1, call, definition->right, &wish) || !complete_path(hop + 1, hop))
            break;
        before = definition->right->first;
        /* `x = asarray(x)` leads to an earlier assignment of the same variable. */
        if (hop_variable(hop + 1)->label == hop_variable(hop)->label)
            continue;
        hop[1].kind = HOP_DEFINITION;
        hop[1].is_named &= definition->right->kind != EXPRESSION_CALL || hop_is_direct(hop + 1);
        hop[1].is_weak |= definition->right->kind == EXPRESSION_CALL;
        hop++;
        route->count++;
    }
    return hop;
}

static bool guess_parameter(struct route *route, const struct call *call, const struct operand_record *bytes,
                            bool may_be_self)
{
    if (route->count == MOST_HOPS)
        return false;
    struct hop *hop = &route->hops[route->count];
    search_start(bytes, NULL, may_be_self ? MENTION_BUDGET : GUESS_BUDGET);
    for (int slot = !may_be_self && call_is_method(call); slot < call->function->parameter_count; slot++)
        if (call_variable(call, slot, &hop->path))
            search_add(&hop->path, slot);
    int slot;
    if (!search_next(&hop->path, &slot))
        return false;
    hop->kind = HOP_GUESS;
    hop->call = call;
    hop->mention = hop->definition = NULL;
    hop->is_argument = hop->is_weak = hop->is_named = false;
    hop->named_steps = 1;
    route->count++;
    return true;
}

static int count_equal_parameters(const struct hop *hop)
{
    int count = 0;
    for (int slot = 0; slot < hop_variable(hop)->position; slot++)
        count += call_value(hop->call, slot) == hop_variable(hop)->value;
    return count;
}

/* A comprehension or a lambda is part of the statement that it stands in. */
static bool is_inline(const struct function *function)
{
    return text_of(function->name)[0] == '<' && !function->is_module;
}

/* A method that has kept its own copy of an argument, under the parameter's name, got that from nobody. */
static bool is_kept_copy(const struct hop *parameter)
{
    const struct hop *argument = parameter + 1;
    return parameter->definition && parameter->path.length == 1 && !hop_is_self(parameter) &&
           !hop_is_direct(argument) && call_is_method(parameter->call) &&
           path_goes_through(&argument->path, call_value(parameter->call, 0));
}

static bool calls_function(const struct call *call, const struct expression *callee, const struct function *function)
{
    static struct path path;
    PyObject *object = callee->object == function->name ? NULL : path_evaluate(&path, call, callee);
    return object ? object->type == py.PyFunction_Type && py.PyFunction_GetCode(object) == function->entry.address
                  : callee->object == function->name;
}

/* The call of the function in the expression, or in the assignment of one of its variables; or NULL. */
static const struct expression *find_call(const struct call *call, const struct expression *expression,
                                          const struct function *function, int depth)
{
    if (!expression || depth == DEEPEST_MAKER)
        return NULL;
    if (expression->kind == EXPRESSION_VARIABLE) {
        const struct expression *definition = flow_definition(call->function, expression->object, expression->first);
        expression = definition ? definition->right : NULL;
        return expression && expression->kind == EXPRESSION_CALL && expression->left &&
                       calls_function(call, expression->left, function)
                   ? expression
                   : NULL;
    }
    if (expression->kind == EXPRESSION_CALL && expression->left && calls_function(call, expression->left, function))
        return expression;
    return find_call(call, expression->left, function, depth + 1)
               ?: find_call(call, expression->right, function, depth + 1);
}

/* A generator is run by whoever takes its values, but got its arguments from the statement that called it. */
static bool enter_maker(struct route *route, struct hop *inner, const struct operand_record *bytes)
{
    const struct call *maker;
    for (int depth = call_depth(inner->call) + 1;
         depth <= call_depth(inner->call) + FARTHEST_MAKER && (maker = call_at(depth)); depth++) {
        const struct expression *made = find_call(maker, call_expression(maker), inner->call->function, 0);
        if (!made)
            continue;
        inner->is_argument =
            find_mention(inner + 1, maker, made->right, &(struct wish){bytes, hop_variable(inner)->value}) &&
            complete_path(inner + 1, inner);
        route->count += inner->is_argument;
        return inner->is_argument;
    }
    return false;
}

/* Adds the hop in the caller that `inner` came from. */
static bool enter_caller(struct route *route, struct hop *inner, const struct operand_record *bytes)
{
    const struct function *function = inner->call->function;
    const struct call *caller = call_at(call_depth(inner->call) + 1);
    if (function->is_generator && !is_inline(function) && is_parameter(inner) && !hop_is_self(inner))
        return bytes->use & STRIDESCOPE_WRITE && route->count < MOST_HOPS && enter_maker(route, inner, bytes);
    /* What a test gets comes from the machinery of its framework, which is nobody's caller. */
    bool was_passed = is_parameter(inner) && !function->is_generator && !call_is_test(inner->call);
    if (!caller || route->count == MOST_HOPS ||
        !(was_passed || (is_inline(function) && hop_variable(inner)->kind != STEP_GLOBAL)))
        return false;
    struct wish wish = {bytes, hop_variable(inner)->value,
                        was_passed ? count_equal_parameters(inner) + count_equal_entries(inner) : 0,
                        was_passed ? NULL : taken_by_other(route)};
    while (!find_mention(inner + 1, caller, call_expression(caller), &wish)) {
        /* A function that hands on `kwargs.pop(name)` has no trace of the tensor left, but its caller has. */
        bool is_variadic = caller->function->parameter_count > caller->function->named_count;
        if (!is_variadic || call_depth(caller) > call_depth(inner->call) + MOST_SKIPPED || call_is_test(caller) ||
            !(caller = call_at(call_depth(caller) + 1)))
            return false;
    }
    if ((was_passed && bytes->use & STRIDESCOPE_WRITE && is_kept_copy(inner)) || !complete_path(inner + 1, inner))
        return false;
    inner->is_argument = was_passed;
    route->count++;
    return true;
}

/* Its variable was computed, or made by a module's function or a tensor's method from nothing that has the bytes. */
static bool is_fresh(const struct hop *hop)
{
    static struct path maker;
    const struct expression *value = hop->definition ? hop->definition->right : NULL;
    if (!value || hop->path.length > 1 || value->kind != EXPRESSION_CALL)
        return value && hop->path.length == 1 && value->kind == EXPRESSION_ARITHMETIC;
    PyObject *object = path_evaluate(&maker, hop->call, expression_root(value->left));
    return object && (object->type == py.PyModule_Type || python_array_type(object));
}

/* Not past a method of an object on the way to the bytes: the route would hide that the object changes itself. */
static bool resume_at(struct route *route, const struct call *call, const struct call *last,
                      const struct operand_record *bytes)
{
    if (!guess_parameter(route, call, bytes, false))
        return false;
    const struct path *path = &route->hops[route->count - 1].path;
    for (const struct call *skipped = last; skipped < call; skipped++) {
        if (call_is_method(skipped) && path_goes_through(path, call_value(skipped, 0))) {
            route->count--;
            return false;
        }
    }
    return true;
}

/*
 * A route ends at a generator, a closure or an object that was filled elsewhere. The bytes may still be an argument of
 * a call further out: of one nearby, of the one by which the program entered the package, or of the user's own.
 */
static bool resume(struct route *route, const struct operand_record *bytes)
{
    const struct call *last = route->count ? route->hops[route->count - 1].call : call_at(0), *call = last, *caller;
    if (!(bytes->use & STRIDESCOPE_WRITE) || call_is_test(call) || call->function->is_module ||
        (route->count && is_fresh(&route->hops[route->count - 1])))
        return false;
    for (int depth = call_depth(call) + 1; (call = call_at(depth)) && (caller = call_at(depth + 1)); depth++) {
        bool is_in_package = calls_share_package(call, last);
        if (call_is_test(call) || call->function->is_module)
            return false;
        if (!is_in_package && !call_is_library(call))
            return call_is_library(last) && resume_at(route, call, last, bytes);
        bool is_near = depth <= call_depth(last) + NEAR_CALLS;
        if (is_in_package && !call->function->is_generator && (is_near || !calls_share_package(call, caller)) &&
            resume_at(route, call, last, bytes))
            return true;
    }
    return false;
}

void route_find(struct route *route, const struct operand_record *operand, const struct route *other)
{
    const struct call *call = call_at(0);
    route->count = 0;
    route->other = other;
    const struct expression *taken = taken_by_other(route);
    route->count =
        call && find_mention(route->hops, call, call_expression(call), &(struct wish){operand, .taken = taken});
    if (!route->count && !(call && (guess_parameter(route, call, operand, false) || resume(route, operand))))
        return;
    struct hop *last;
    do {
        last = &route->hops[route->count - 1];
        last = last->kind == HOP_GUESS ? last : follow_definitions(route, operand);
        /* After `self.data = data`, a write to the attribute is a write to the argument. */
        bool is_unexplained = !is_parameter(last) || (hop_is_self(last) && operand->use & STRIDESCOPE_WRITE);
        bool is_shared = hop_variable(last)->kind != STEP_LOCAL && !(operand->use & STRIDESCOPE_WRITE);
        /* A local list may have been filled from anywhere. */
        if (is_unexplained && !is_shared)
            last += guess_parameter(route, last->call, operand, !is_parameter(last) && last->path.length > 1);
    } while (enter_caller(route, last, operand) || resume(route, operand));
}

void route_find_origin(struct route *route, const struct call *call, const struct path *path,
                       const struct operand_record *bytes)
{
    route->count = 1;
    route->other = NULL;
    route->hops[0] = (struct hop){HOP_OPERAND, call, .named_steps = path->length, .path = *path};
    follow_definitions(route, bytes);
}
