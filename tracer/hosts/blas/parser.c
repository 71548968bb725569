#include "tracer/hosts/blas/parser.h"

#include <string.h>

#include "trace/format.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { UPDATE = STRIDESCOPE_READ | STRIDESCOPE_WRITE, PAIR = STRIDESCOPE_READ | STRIDESCOPE_MAY_BE_OUTPUT };

static const struct {
    const char *name;
    uint16_t use;
    bool copies;
} verbs[] = {
    {"read", STRIDESCOPE_READ},
    {"write", STRIDESCOPE_WRITE},
    {"update", UPDATE},
    {"pair", PAIR},
    {"copy", PAIR, true},
    {"shift", PAIR | STRIDESCOPE_IN_ORDER, true},
    {"swap", UPDATE | STRIDESCOPE_MAY_BE_OUTPUT},
    {"sum", UPDATE | STRIDESCOPE_MAY_REPEAT},
};

static const char *const shapes[] = {
    [SHAPE_ARRAY] = "array(",       [SHAPE_VECTOR] = "vector(", [SHAPE_GENERAL] = "general(",
    [SHAPE_TRIANGLE] = "triangle(", [SHAPE_BAND] = "band(",     [SHAPE_PACKED] = "packed(",
};

/* From the loosest to the tightest. */
static const char *const binary_operators[] = {"|", "&", "<", "+-", "*"};

struct parser {
    const char *next;
    struct parsed_routine *routine;
    bool has_failed;
};

static char peek(struct parser *parser)
{
    while (*parser->next == ' ')
        parser->next++;
    return *parser->next;
}

static bool skip(struct parser *parser, const char *text)
{
    bool is_there = peek(parser) == *text && strncmp(parser->next, text, strlen(text)) == 0;
    parser->next += is_there ? strlen(text) : 0;
    return is_there;
}

static void expect(struct parser *parser, const char *text)
{
    parser->has_failed |= !skip(parser, text);
}

static void take_name(struct parser *parser, char name[8])
{
    peek(parser);
    size_t length = strspn(parser->next, "abcdefghijklmnopqrstuvwxyz0123456789");
    parser->has_failed |= !length || length > 7;
    memset(name, 0, 8);
    memcpy(name, parser->next, length % 8);
    parser->next += length;
}

static uint32_t take_letters(struct parser *parser)
{
    uint32_t letters = 0;
    while (letter_bit(*parser->next))
        letters |= letter_bit(*parser->next++);
    return letters;
}

static uint8_t take_parameter(struct parser *parser)
{
    char name[8];
    take_name(parser, name);
    for (uint8_t i = 0; i < parser->routine->parameter_count; i++)
        if (memcmp(parser->routine->parameters[i].name, name, sizeof name) == 0)
            return i;
    parser->has_failed = true;
    return 0;
}

static uint8_t add_term(struct parser *parser, struct term term)
{
    struct parsed_routine *routine = parser->routine;
    if (routine->term_count + 1 == MAX_TERMS)
        parser->has_failed = true;
    else
        routine->terms[++routine->term_count] = term;
    return routine->term_count;
}

static uint8_t parse_expression(struct parser *parser);

static uint8_t parse_arguments(struct parser *parser, uint8_t *terms, uint8_t most)
{
    uint8_t count = 0;
    do
        terms[count++] = parse_expression(parser);
    while (count < most && skip(parser, ","));
    expect(parser, ")");
    return terms[0];
}

static uint8_t parse_primary(struct parser *parser)
{
    struct term term = {TERM_NUMBER};
    char first = peek(parser);
    if (skip(parser, "("))
        return parse_arguments(parser, term.of, 1);
    if (skip(parser, "!")) {
        term = (struct term){'!', {parse_primary(parser)}};
    } else if (skip(parser, "min(") || skip(parser, "max(")) {
        term.operation = parser->next[-2] == 'n' ? TERM_MIN : TERM_MAX;
        parse_arguments(parser, term.of, 2);
    } else if (letter_bit(first)) {
        term.value = (unsigned char)*parser->next++;
    } else if (first >= '0' && first <= '9') {
        term.value = *parser->next++ - '0';
    } else {
        term = (struct term){TERM_PARAMETER, .value = take_parameter(parser)};
        if (skip(parser, "=")) {
            term = (struct term){TERM_AMONG, {add_term(parser, term)}, (int32_t)take_letters(parser)};
            if (!term.value)
                term = (struct term){'=', {term.of[0], parse_primary(parser)}};
        }
    }
    return add_term(parser, term);
}

static uint8_t parse_binary(struct parser *parser, size_t level)
{
    if (level == COUNT(binary_operators))
        return parse_primary(parser);
    uint8_t left = parse_binary(parser, level + 1);
    while (peek(parser) && strchr(binary_operators[level], *parser->next)) {
        char operation = *parser->next++;
        left = add_term(parser, (struct term){operation, {left, parse_binary(parser, level + 1)}});
    }
    return left;
}

static uint8_t parse_expression(struct parser *parser)
{
    uint8_t condition = parse_binary(parser, 0);
    if (!skip(parser, "?"))
        return condition;
    uint8_t chosen = parse_expression(parser);
    expect(parser, ":");
    return add_term(parser, (struct term){'?', {condition, chosen, parse_expression(parser)}});
}

static void parse_parameter(struct parser *parser, struct parameter *parameter)
{
    take_name(parser, parameter->name);
    if (skip(parser, "=")) {
        parameter->kind = PARAMETER_LETTER;
        parameter->letters = take_letters(parser);
    } else if (skip(parser, ":")) {
        parameter->type = *parser->next++;
        parameter->kind = skip(parser, "*") ? PARAMETER_ARRAY : PARAMETER_SCALAR;
    }
    if (skip(parser, "@"))
        parameter->only = *parser->next++;
}

static void parse_operand(struct parser *parser, struct operand_rule *operand)
{
    for (size_t i = 0; i < COUNT(verbs) && !operand->use; i++) {
        if (skip(parser, verbs[i].name)) {
            operand->use = verbs[i].use;
            parser->routine->copies |= verbs[i].copies;
        }
    }
    operand->parameter = take_parameter(parser);
    while (operand->shape < COUNT(shapes) && !skip(parser, shapes[operand->shape]))
        operand->shape++;
    parser->has_failed |= !operand->use || operand->shape == COUNT(shapes);
    parser->routine->has_matrix |= operand->shape >= SHAPE_GENERAL;
    parse_arguments(parser, operand->terms, MAX_SHAPE_TERMS);
    if (skip(parser, "if "))
        operand->condition = parse_expression(parser);
    if (skip(parser, ", read if "))
        operand->read_condition = parse_expression(parser);
}

/* Goes on to another field of the row. */
static void turn_to(struct parser *parser, const char *text)
{
    parser->has_failed |= peek(parser) != '\0';
    parser->next = text ? text : "";
}

bool parse_routine(const struct routine *routine, struct parsed_routine *ret)
{
    *ret = (struct parsed_routine){0};
    struct parser parser = {routine->parameters, ret};
    for (bool is_workspace = false; peek(&parser) && ret->parameter_count < MAX_PARAMETERS;) {
        struct parameter *parameter = &ret->parameters[ret->parameter_count++];
        parameter->is_workspace = is_workspace |= skip(&parser, "|");
        parse_parameter(&parser, parameter);
    }
    turn_to(&parser, routine->operands);
    do
        parse_operand(&parser, &ret->operands[ret->operand_count++]);
    while (ret->operand_count < MAX_OPERANDS && skip(&parser, ";"));
    turn_to(&parser, routine->condition);
    if (routine->condition)
        ret->condition = parse_expression(&parser);
    turn_to(&parser, NULL);
    return !parser.has_failed;
}
