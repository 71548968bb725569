/*
 * Reads Triton IR line by line. A line is `%results = operation operands : types loc(...)`, and may open or close a
 * region with a brace:
 *
 *     %at = tt.addptr %x, %row : !tt.ptr<f32>, i64
 *     %sum = scf.for %i = %c0 to %n step %c16 iter_args(%p = %at) -> (!tt.ptr<f32>) : i32 {
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "trace/format.h"
#include "tracer/hosts/triton/kernel.h"

enum { MOST_NAMES_IN_LINE = 512, DEEPEST_REGION = 32 };

struct region {
    int outer_condition, else_condition;
    int loops;                      /* that it is inside, with itself */
    int first_result, result_count; /* of the operation that it belongs to */
    int first_carried, carried_count;
};

struct parser {
    struct kernel *kernel;
    int value_capacity;
    /* The latest value of each name, or for a block's label the condition under which it is reached. */
    struct binding {
        uint64_t name;
        int value;
    } * bindings;
    size_t binding_count;
    struct region regions[DEEPEST_REGION];
    int depth, condition;

    /* The line at hand. */
    char *line;
    int operand_count;
    const char *operands[MOST_NAMES_IN_LINE];
};

static const struct {
    const char *name;
    enum value_kind kind;
} operations[] = {
    {"arith.constant", VALUE_CONSTANT},
    {"tt.get_program_id", VALUE_PROGRAM_ID},
    {"tt.get_num_programs", VALUE_PROGRAM_COUNT},
    {"tt.make_range", VALUE_RANGE},
    {"tt.splat", VALUE_SAME},
    {"arith.extsi", VALUE_SAME},
    {"arith.extui", VALUE_SAME},
    {"arith.trunci", VALUE_SAME},
    {"arith.bitcast", VALUE_SAME},
    {"tt.bitcast", VALUE_SAME},
    {"tt.ptr_to_int", VALUE_SAME},
    {"tt.int_to_ptr", VALUE_SAME},
    {"tt.broadcast", VALUE_BROADCAST},
    {"tt.expand_dims", VALUE_EXPAND},
    {"tt.addptr", VALUE_OFFSET},
    {"arith.select", VALUE_SELECT},
    {"arith.addi", VALUE_ADD},
    {"arith.subi", VALUE_SUBTRACT},
    {"arith.muli", VALUE_MULTIPLY},
    {"arith.divsi", VALUE_DIVIDE},
    {"arith.divui", VALUE_DIVIDE},
    {"arith.remsi", VALUE_REMAINDER},
    {"arith.remui", VALUE_REMAINDER},
    {"arith.minsi", VALUE_MINIMUM},
    {"arith.maxsi", VALUE_MAXIMUM},
    {"arith.shli", VALUE_SHIFT_LEFT},
    {"arith.shrsi", VALUE_SHIFT_RIGHT},
    {"arith.shrui", VALUE_SHIFT_RIGHT},
    {"arith.andi", VALUE_AND},
    {"arith.ori", VALUE_OR},
    {"arith.xori", VALUE_XOR},
    {"arith.cmpi", VALUE_COMPARE},
};

/* The address is the first operand. */
static const struct access_form {
    const char *name;
    bool loads, stores;
    int mask; /* the operand that is one, or 0 */
} access_forms[] = {
    {"tt.load", true, false, 1},
    {"tt.store", false, true, 2},
    {"tt.atomic_rmw", true, true, 2},
    {"tt.atomic_cas", true, true},
    {"tt.descriptor_load", true},
    {"tt.descriptor_gather", true},
    {"tt.descriptor_store", false, true},
    {"tt.descriptor_scatter", false, true},
    {"tt.descriptor_reduce", true, true},
    {"tt.experimental_descriptor_load", true},
    {"tt.experimental_descriptor_store", false, true},
};

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_.$-", text[length])))
        length++;
    return length;
}

static bool is_word(const char *text, const char *word)
{
    return word_length(text) == strlen(word) && strncmp(text, word, strlen(word)) == 0;
}

static int64_t number_after(const char *line, const char *key)
{
    const char *found = strstr(line, key);
    return found ? strtoll(found + strlen(key), NULL, 10) : 0;
}

/* `name` begins with its sigil. */
static struct binding *binding_of(const struct parser *parser, const char *name)
{
    uint64_t hash = XXH3_64bits(name, 1 + word_length(name + 1)) | 1;
    size_t slot = hash % parser->binding_count;
    while (parser->bindings[slot].name && parser->bindings[slot].name != hash)
        slot = (slot + 1) % parser->binding_count;
    parser->bindings[slot].name = hash;
    return &parser->bindings[slot];
}

/* `%name#2` is the third result of an operation. */
static int operand(const struct parser *parser, int position)
{
    if (position >= parser->operand_count)
        return UNKNOWN_VALUE;
    const char *name = parser->operands[position], *end = name + 1 + word_length(name + 1);
    long value = binding_of(parser, name)->value + (*end == '#' ? strtol(end + 1, NULL, 10) : 0);
    return value >= 0 && value < parser->kernel->value_count ? (int)value : UNKNOWN_VALUE;
}

static int add_value(struct parser *parser, struct value value)
{
    struct kernel *kernel = parser->kernel;
    if (kernel->value_count == parser->value_capacity)
        return UNKNOWN_VALUE;
    kernel->values[kernel->value_count] = value;
    return kernel->value_count++;
}

static int both(struct parser *parser, int a, int b)
{
    return a == TRUE_VALUE ? b : add_value(parser, (struct value){VALUE_AND, {a, b}});
}

static int opposite(struct parser *parser, int condition)
{
    return add_value(parser, (struct value){VALUE_COMPARE, {condition, TRUE_VALUE}, IF_LESS});
}

static void inherit(struct value *value, const struct value *from)
{
    value->pointers |= from->pointers;
    value->sources |= from->sources;
}

/* The result's type is the last but for a few operations, whose types then all have one shape. */
static void read_shape(const char *line, struct value *value)
{
    const char *arrow = strstr(line, " -> "), *type = strstr(arrow ?: line, "tensor<");
    for (char *next = type ? (char *)type + strlen("tensor<") : ""; isdigit((unsigned char)*next); next++) {
        long size = strtol(next, &next, 10);
        if (value->rank == KERNEL_MAX_RANK || *next != 'x') {
            value->kind = VALUE_UNKNOWN;
            return;
        }
        value->sizes[value->rank++] = (int32_t)size;
    }
}

static bool read_constant(const char *text, int64_t *ret)
{
    text += strspn(text, " ");
    text += strncmp(text, "dense<", strlen("dense<")) == 0 ? strlen("dense<") : 0;
    char *end = NULL;
    *ret = is_word(text, "true") ? 1 : strtoll(text, &end, 10);
    return is_word(text, "true") || is_word(text, "false") || (end > text && (*end == ' ' || *end == '>'));
}

/* Fills the value's `number` from the text after the operation's name. */
static bool read_number(const char *text, struct value *value)
{
    const char *word = text + strspn(text, " "), *pointee = strstr(text, "!tt.ptr<");
    switch (value->kind) {
    case VALUE_CONSTANT:
        return read_constant(text, &value->number);
    case VALUE_PROGRAM_ID:
    case VALUE_PROGRAM_COUNT:
        value->number = *word - 'x';
        return *word >= 'x' && *word <= 'z';
    case VALUE_RANGE:
        value->number = number_after(text, "start = ");
        return true;
    case VALUE_EXPAND:
        value->number = number_after(text, "axis = ");
        return value->number >= 0;
    case VALUE_OFFSET:
        pointee = pointee ? pointee + strlen("!tt.ptr<") : "";
        value->number = *pointee == '!' ? 8 : (strtol(pointee + strcspn(pointee, "0123456789"), NULL, 10) + 7) / 8;
        return value->number > 0;
    case VALUE_COMPARE:
        word += *word == 's' || *word == 'u';
        value->number = is_word(word, "eq") ? IF_EQUAL
                        : is_word(word, "ne")
                            ? IF_LESS | IF_GREATER
                            : (*word == 'l' ? IF_LESS : IF_GREATER) | (*word && word[1] == 'e' ? IF_EQUAL : 0);
        return true;
    default:
        return true;
    }
}

static struct value read_value(const struct parser *parser, const char *name)
{
    struct value value = {VALUE_UNKNOWN, {operand(parser, 0), operand(parser, 1), operand(parser, 2)}};
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (is_word(name, operations[i].name))
            value.kind = operations[i].kind;
    if (!read_number(name + word_length(name), &value))
        value.kind = VALUE_UNKNOWN;
    read_shape(name, &value);
    for (int i = 0; i < parser->operand_count; i++)
        inherit(&value, &parser->kernel->values[operand(parser, i)]);
    return value;
}

/* Turns `value` into what the operation returns, if it touches memory. */
static void read_access(struct parser *parser, const char *name, struct value *value)
{
    struct kernel *kernel = parser->kernel;
    uint64_t pointers = kernel->values[operand(parser, 0)].pointers;
    kernel->has_reductions |= is_word(name, "tt.reduce") || is_word(name, "tt.scan");
    kernel->has_unknown_stores |=
        (is_word(name, "tt.call") && value->pointers) || (strstr(name, "!tt.ptr<") && strstr(name, "pure = false"));
    for (size_t i = 0; i < sizeof access_forms / sizeof *access_forms; i++) {
        const struct access_form *form = &access_forms[i];
        if (!is_word(name, form->name))
            continue;
        int mask = form->mask && form->mask < parser->operand_count ? operand(parser, form->mask) : TRUE_VALUE;
        kernel->accesses[kernel->access_count++] = (struct kernel_access){
            operand(parser, 0), parser->condition, mask, value->sources, form->loads, form->stores};
        kernel->has_unknown_stores |= form->stores && !pointers;
        *value = (struct value){.sources = value->sources | pointers};
    }
}

/* Gives each name before the `=` its values, and returns how many those are. */
static int define_results(struct parser *parser, const char *end, struct value value)
{
    int count = 0;
    for (const char *name = parser->line; (name = strchr(name, '%')) && name < end; name++) {
        const char *after = name + 1 + word_length(name + 1);
        long repeats = *after == ':' ? strtol(after + 1, NULL, 10) : 1;
        binding_of(parser, name)->value = add_value(parser, value);
        for (count++; repeats > 1 && count < MOST_NAMES_IN_LINE; repeats--, count++)
            add_value(parser, value);
    }
    return count;
}

/* The operands from `first` on come in pairs: `%carried = %initial`. */
static void define_carried(struct parser *parser, struct region *region, int first, enum value_kind kind)
{
    struct value *values = parser->kernel->values;
    region->first_carried = parser->kernel->value_count;
    for (int i = first; i + 1 < parser->operand_count; i += 2) {
        struct value carried = values[operand(parser, i + 1)];
        carried.kind = kind;
        carried.inputs[0] = operand(parser, i + 1);
        carried.inputs[1] = UNKNOWN_VALUE;
        carried.number = region->loops - 1;
        int value = binding_of(parser, parser->operands[i])->value = add_value(parser, carried);
        region->carried_count += value != UNKNOWN_VALUE;
    }
}

static void open_region(struct parser *parser, const char *name, int first_result)
{
    struct region *region = &parser->regions[++parser->depth];
    *region = (struct region){parser->condition, UNKNOWN_VALUE, region[-1].loops, first_result,
                              parser->kernel->value_count - first_result};
    int condition = UNKNOWN_VALUE;
    if (is_word(name, "scf.if")) {
        condition = operand(parser, 0);
        region->else_condition = opposite(parser, condition);
    } else if (is_word(name, "scf.for") && parser->operand_count >= 4) {
        int end = operand(parser, 2);
        int counter = add_value(
            parser, (struct value){VALUE_COUNTER, {operand(parser, 1), end, operand(parser, 3)}, region->loops++});
        binding_of(parser, parser->operands[0])->value = counter;
        condition = add_value(parser, (struct value){VALUE_COMPARE, {counter, end}, IF_LESS});
        define_carried(parser, region, 4, VALUE_CARRIED);
        parser->kernel->has_loops = true;
    } else if (is_word(name, "scf.while")) {
        define_carried(parser, region, 0, VALUE_UNKNOWN);
    }
    parser->condition = both(parser, parser->condition, condition);
}

/* The operands from `first` on become the results of the region's operation. */
static void read_yield(struct parser *parser, int first)
{
    const struct region *region = &parser->regions[parser->depth];
    struct value *values = parser->kernel->values;
    for (int i = 0; first + i < parser->operand_count; i++) {
        int yielded = operand(parser, first + i);
        if (i < region->result_count)
            inherit(&values[region->first_result + i], &values[yielded]);
        if (first || i >= region->carried_count)
            continue;
        struct value *carried = &values[region->first_carried + i];
        carried->inputs[1] = yielded;
        /* The loop's stores have been put down to the pointers that it began with. */
        parser->kernel->has_unknown_stores |= (values[yielded].pointers & ~carried->pointers) != 0;
    }
}

/* In the body of a `while`, a block's arguments are what the condition has passed on. */
static void read_label(struct parser *parser, const char *label)
{
    const struct region *region = &parser->regions[parser->depth];
    for (int i = 0; i < parser->operand_count; i++)
        binding_of(parser, parser->operands[i])->value =
            i < region->result_count ? region->first_result + i : UNKNOWN_VALUE;
    if (!parser->depth)
        parser->condition = strstr(label, "preds") ? UNKNOWN_VALUE : binding_of(parser, label)->value;
}

static void read_branch(struct parser *parser, const char *name)
{
    const char *first = strchr(name, '^'), *second = first ? strchr(first + 1, '^') : NULL;
    if (first)
        binding_of(parser, first)->value =
            second ? both(parser, parser->condition, operand(parser, 0)) : parser->condition;
    if (second)
        binding_of(parser, second)->value = both(parser, parser->condition, opposite(parser, operand(parser, 0)));
}

static void find_operands(struct parser *parser, const char *text)
{
    parser->operand_count = 0;
    for (bool is_quoted = false; *text && parser->operand_count < MOST_NAMES_IN_LINE; text++) {
        is_quoted ^= *text == '"';
        if (*text == '%' && !is_quoted)
            parser->operands[parser->operand_count++] = text;
    }
}

/* False at the end of the function. */
static bool read_line(struct parser *parser)
{
    char *line = parser->line += strspn(parser->line, " ");
    size_t length = strlen(line);
    bool opens = length && line[length - 1] == '{';
    if (*line == '}') {
        const struct region *region = &parser->regions[parser->depth];
        parser->condition =
            opens ? both(parser, region->outer_condition, region->else_condition) : region->outer_condition;
        return opens || parser->depth-- > 0;
    }
    const char *equals = *line == '%' ? strstr(line, " = ") : NULL, *name = equals ? equals + strlen(" = ") : line;
    find_operands(parser, name);
    name += *name == '"';
    if (*line == '^') {
        read_label(parser, line);
    } else if (is_word(name, "scf.yield") || is_word(name, "scf.condition")) {
        read_yield(parser, is_word(name, "scf.condition"));
    } else if (is_word(name, "cf.br") || is_word(name, "cf.cond_br")) {
        read_branch(parser, name);
    } else {
        bool is_control = strncmp(name, "scf.", strlen("scf.")) == 0;
        struct value value = is_control ? (struct value){0} : read_value(parser, name);
        int first_result = parser->kernel->value_count;
        read_access(parser, name, &value);
        define_results(parser, name, value);
        if (opens && parser->depth + 1 == DEEPEST_REGION)
            return !(parser->kernel->has_unknown_stores = true);
        if (opens)
            open_region(parser, name, first_result);
    }
    return true;
}

/* Since Triton 3.5 a parameter's location is its name. */
static void read_parameters(struct parser *parser)
{
    struct kernel *kernel = parser->kernel;
    int pointer_count = 0;
    find_operands(parser, parser->line);
    for (int i = 0; i < parser->operand_count; i++) {
        const char *text = parser->operands[i], *type = text + 1 + word_length(text + 1);
        const char *name = strstr(text, "loc(");
        struct kernel_parameter *parameter = &kernel->parameters[kernel->parameter_count++];
        if (name && name[strlen("loc(")] == '"')
            snprintf(parameter->name, sizeof parameter->name, "%.*s", (int)strcspn(name + strlen("loc(\""), "\"."),
                     name + strlen("loc(\""));
        if (strncmp(type, ": !tt.", strlen(": !tt.")) == 0 && pointer_count < KERNEL_MAX_POINTERS)
            parameter->pointer = UINT64_C(1) << pointer_count++;
        binding_of(parser, text)->value =
            add_value(parser, (struct value){VALUE_PARAMETER, .number = i, .pointers = parameter->pointer});
    }
}

static size_t count_characters(const char *text, const char *wanted)
{
    size_t count = 0;
    for (; (text = strpbrk(text, wanted)); text++)
        count++;
    return count;
}

static void read_function(struct parser *parser, char *text)
{
    add_value(parser, (struct value){VALUE_UNKNOWN});
    parser->condition = add_value(parser, (struct value){VALUE_CONSTANT, .number = 1});
    parser->line = strsep(&text, "\n");
    read_parameters(parser);
    while ((parser->line = strsep(&text, "\n")) && read_line(parser))
        ;
}

static void *shrink(void *array, int count, size_t size)
{
    return realloc(array, (size_t)(count + 1) * size) ?: array;
}

/* Each name and each line makes a bounded number of values, so all the room is taken at the start. */
struct kernel *kernel_parse(const char *text)
{
    const char *function = strstr(text, "tt.func public");
    if (!function)
        return NULL;
    size_t names = count_characters(function, "%^") + 1, lines = count_characters(function, "\n") + 1;
    char *copy = strdup(function);
    struct kernel *kernel = calloc(1, sizeof *kernel);
    struct parser *parser = calloc(1, sizeof *parser);
    bool is_read = copy && kernel && parser;
    if (is_read) {
        parser->kernel = kernel;
        parser->value_capacity = (int)(2 * names + 4 * lines);
        parser->binding_count = 2 * names + 1;
        parser->bindings = calloc(parser->binding_count, sizeof *parser->bindings);
        kernel->parameters = calloc(MOST_NAMES_IN_LINE, sizeof *kernel->parameters);
        kernel->values = calloc((size_t)parser->value_capacity, sizeof *kernel->values);
        kernel->accesses = calloc(lines, sizeof *kernel->accesses);
        is_read = parser->bindings && kernel->parameters && kernel->values && kernel->accesses;
    }
    if (is_read) {
        read_function(parser, copy);
        kernel->parameters = shrink(kernel->parameters, kernel->parameter_count, sizeof *kernel->parameters);
        kernel->values = shrink(kernel->values, kernel->value_count, sizeof *kernel->values);
        kernel->accesses = shrink(kernel->accesses, kernel->access_count, sizeof *kernel->accesses);
    }
    free(parser ? parser->bindings : NULL);
    free(parser);
    free(copy);
    if (!is_read)
        kernel_free(kernel);
    return is_read ? kernel : NULL;
}

void kernel_free(struct kernel *kernel)
{
    if (!kernel)
        return;
    free(kernel->parameters);
    free(kernel->values);
    free(kernel->accesses);
    free(kernel);
}
