#include "tracer/hosts/pytorch/operators.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/hosts/pytorch/abi.h"
#include "tracer/hosts/pytorch/custom_operators.h"

#define ATEN "aten::"
#define FOREACH "_foreach_"

enum { SLOT_BITS = 14, SLOTS = 1 << SLOT_BITS, PROBES = 8, LONGEST_NAME = 256 };

static const struct torch_operator *_Atomic operators[SLOTS];

static const char *name_of(const char *schema)
{
    return FIELD(char *, schema, SCHEMA_NAME);
}

static const char *parameter_name(const char *schema, size_t index)
{
    return FIELD(char *, schema_argument(schema, index), ARGUMENT_NAME);
}

static size_t parameter_count(const char *schema)
{
    return count_arguments(schema, torch.schema_arguments);
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

static bool has_word(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (const char *found = words; words && length && (found = strstr(found, word)); found++)
        if ((found == words || found[-1] == ' ') && (!found[length] || found[length] == ' '))
            return true;
    return false;
}

/* "add_", but not "__and__". */
static bool is_in_place(const char *name)
{
    size_t length = strlen(name);
    return length > 2 && name[length - 1] == '_' && name[length - 2] != '_';
}

static bool names_operator(const char *words, const char *schema)
{
    const char *name = after_prefix(after_prefix(name_of(schema), ATEN), FOREACH);
    for (int cut = 0; cut <= is_in_place(name); cut++) {
        char word[LONGEST_NAME];
        int length = (int)strlen(name) - cut;
        snprintf(word, sizeof word, "%.*s.%s", length, name, FIELD(char *, schema, SCHEMA_OVERLOAD));
        if (has_word(words, word))
            return true;
        *strchrnul(word, '.') = '\0';
        if (has_word(words, word))
            return true;
    }
    return false;
}

static uint16_t use_by_schema(const char *argument)
{
    if (!argument_is_written(argument))
        return FIELD(void *, argument, ARGUMENT_ALIAS) ? USE_READ_IF_COPIED : STRIDESCOPE_READ;
    return STRIDESCOPE_WRITE | (FIELD(bool, argument, ARGUMENT_IS_OUT) ? USE_RESIZABLE : STRIDESCOPE_READ);
}

/* The first with one of the names, or else the number of parameters. */
static size_t find_parameter(const struct torch_operator *op, const char *names)
{
    size_t index = 0;
    while (index < op->parameter_count && !has_word(names, parameter_name(op->schema, index)))
        index++;
    return index;
}

static void apply(const struct description *description, struct torch_operator *op)
{
    size_t condition = find_parameter(op, description->only_if);
    op->traits |= description->traits;
    op->stream_flags |= description->stream_flags;
    op->works_in_column_major |= description->works_in_column_major;
    op->fills |= description->fills;
    op->keeps_math_bits |= description->keeps_math_bits;
    if (description->refinement)
        op->refinement = description->refinement;
    if (description->blankness)
        op->blankness = description->blankness;
    if (description->pattern)
        op->pattern = description->pattern;
    for (size_t i = 0; i < op->parameter_count; i++) {
        const char *role = argument_is_written(schema_argument(op->schema, i)) ? "<written>" : "<read>";
        if (!has_word(description->parameters, role) &&
            !has_word(description->parameters, parameter_name(op->schema, i)))
            continue;
        struct parameter *parameter = &op->parameters[i];
        parameter->use &= (uint16_t)~description->remove;
        if (condition < op->parameter_count) {
            parameter->conditional_use |= description->add;
            parameter->condition = (uint8_t)condition;
            parameter->condition_items = description->only_if_items;
        } else if (description->only_on_cpu) {
            parameter->cpu_use |= description->add;
        } else {
            parameter->use |= description->add;
        }
    }
}

static void apply_table(const struct description *table, struct torch_operator *op)
{
    for (; table->operators; table++)
        if (names_operator(table->operators, op->schema))
            apply(table, op);
}

/* Custom operators come and go, and another schema may get the same address. */
static uint64_t id_of(const char *schema)
{
    return id_mix(XXH3_64bits(name_of(schema), strlen(name_of(schema))),
                  (uintptr_t)schema ^ (uint64_t)parameter_count(schema) << 48);
}

static struct torch_operator *create_operator(const char *schema)
{
    size_t count = parameter_count(schema);
    struct torch_operator *op =
        count <= OPERATOR_MAX_PARAMETERS ? calloc(1, sizeof *op + count * sizeof *op->parameters) : NULL;
    if (!op)
        return NULL;
    const char *name = name_of(schema);
    op->id = id_of(schema);
    op->schema = schema;
    op->arguments = schema_argument(schema, 0);
    op->parameter_count = count;
    op->result_count = count_arguments(schema, torch.schema_arguments + SCHEMA_RESULTS);
    op->is_aten = after_prefix(name, ATEN) != name;
    op->is_collective = after_prefix(name, "c10d::") != name;
    /* lift_fresh only announces a tensor that was made outside the dispatcher, and would be named as its origin. */
    op->is_ignored = strcmp(name, ATEN "lift_fresh") == 0 || after_prefix(name, "profiler::") != name;
    for (size_t i = 0; i < count; i++)
        op->parameters[i].use = use_by_schema(schema_argument(schema, i));
    /* Nothing is known of a custom kernel, and most of those are written to work in place too. */
    op->is_custom = is_custom_operator(name);
    for (size_t i = 0; op->is_custom && i < count; i++)
        op->parameters[i].use |= op->parameters[i].use & STRIDESCOPE_WRITE ? 0 : STRIDESCOPE_MAY_BE_OUTPUT;
    apply_table(effects, op);
    apply_table(tolerances, op);
    if (names_operator("_has_compatible_shallow_copy_type", schema))
        op->role = ROLE_PRECEDES_REASSIGNMENT;
    if (names_operator("_make_dual _unpack_dual", schema))
        op->role = ROLE_HANDS_OVER_TANGENT;
    op->deciding = find_parameter(op, "left root_rank nan op_list");
    op->dim = find_parameter(op, "dim diagonal");
    op->returns_nothing_new =
        op->is_aten && count && (op->parameters[0].use & (STRIDESCOPE_WRITE | USE_RESIZABLE)) == STRIDESCOPE_WRITE;
    return op;
}

void operator_define_as(const struct torch_operator *op, uint64_t id, unsigned traits)
{
    const char *texts[1 + OPERATOR_MAX_PARAMETERS] = {name_of(op->schema)};
    for (size_t i = 0; i < op->parameter_count; i++)
        texts[1 + i] = parameter_name(op->schema, i);
    define_operator(id, &torch_host, traits, texts, op->parameter_count);
}

static const struct torch_operator *find_or_create(const char *schema)
{
    size_t slot = address_slot(schema, SLOT_BITS);
    for (int probe = 1; probe < PROBES; probe++, slot = (slot + 1) % SLOTS) {
        const struct torch_operator *op = atomic_load_explicit(&operators[slot], memory_order_acquire);
        if (!op || op->schema == schema)
            break;
    }
    const struct torch_operator *op = atomic_load_explicit(&operators[slot], memory_order_acquire);
    if (op && op->schema == schema && op->arguments == schema_argument(schema, 0) &&
        (op->is_aten || op->id == id_of(schema)))
        return op;
    op = create_operator(schema);
    operators[slot] = op;
    return op;
}

void operator_ensure_defined(const struct torch_operator *op)
{
    if (!is_defined(op->id))
        operator_define_as(op, op->id, op->traits);
}

const struct torch_operator *operator_of_schema(const char *schema)
{
    const struct torch_operator *op = find_or_create(schema);
    if (op)
        operator_ensure_defined(op);
    return op;
}
