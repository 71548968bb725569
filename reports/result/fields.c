#include "reports/result/fields.h"

#include <stridescope/overlap.h>

enum type { TEXT, NUMBER, INDEX, FLAG, LEVEL, LOCATION, STACK, NUMBERS, OBJECT, LIST };

/* An OPTIONAL key is left out while its value is empty. An object is empty if its first field is. */
enum presence { ALWAYS, OPTIONAL };

struct field {
    const char *key; /* NULL ends a table */
    enum type type;
    enum presence presence;
    size_t offset;
    const struct field *parts; /* an object's table, or the one field that each element of a list is */
};

#define LIST_OF(type) (&(const struct field){"", type})
#define LIST_OF_OBJECTS(table) (&(const struct field){"", OBJECT, .parts = (table)})

#define AT(member) offsetof(struct finding_view, member)
static const struct field view_fields[] = {
    {"role", TEXT, ALWAYS, AT(role)},
    {"name", TEXT, ALWAYS, AT(name)},
    {"label", TEXT, OPTIONAL, AT(label)},
    {"variable", TEXT, OPTIONAL, AT(variable)},
    {"dtype", TEXT, OPTIONAL, AT(dtype)},
    {"offset", NUMBER, ALWAYS, AT(offset)},
    {"itemsize", NUMBER, ALWAYS, AT(itemsize)},
    {"sizes", NUMBERS, ALWAYS, AT(sizes)},
    {"strides", NUMBERS, ALWAYS, AT(strides)},
    {"storage", INDEX, OPTIONAL, AT(storage)},
    {"made_by", TEXT, OPTIONAL, AT(origin.operation)},
    {"made_at", LOCATION, OPTIONAL, AT(origin.location)},
    {"node", INDEX, OPTIONAL, AT(origin.node)},
    {0},
};

#undef AT
#define AT(member) offsetof(struct finding_storage, member)
static const struct field storage_fields[] = {
    {"start", NUMBER, ALWAYS, AT(start)},
    {"bytes", NUMBER, ALWAYS, AT(bytes)},
    {"device", TEXT, ALWAYS, AT(device)},
    {"borrowed", FLAG, ALWAYS, AT(is_borrowed)},
    {"made_by", TEXT, OPTIONAL, AT(origin.operation)},
    {"made_at", LOCATION, OPTIONAL, AT(origin.location)},
    {"node", INDEX, OPTIONAL, AT(origin.node)},
    {0},
};

#undef AT
#define AT(member) offsetof(struct story_step, member)
static const struct field step_fields[] = {
    {"text", TEXT, ALWAYS, AT(text)},
    {"operation", TEXT, OPTIONAL, AT(operation)},
    {"location", LOCATION, ALWAYS, AT(location)},
    {"stack", STACK, ALWAYS, AT(stack)},
    {"thread", INDEX, OPTIONAL, AT(thread)},
    {"stream", TEXT, OPTIONAL, AT(stream)},
    {"action", TEXT, OPTIONAL, AT(action)},
    {"waits_for", TEXT, OPTIONAL, AT(waits_for)},
    {0},
};

static const struct field element_fields[] = {
    {"view", NUMBER, ALWAYS, offsetof(struct witness_element, view)},
    {"index", NUMBERS, ALWAYS, offsetof(struct witness_element, index)},
    {0},
};

#undef AT
#define AT(member) offsetof(struct finding, member)
static const struct field witness_fields[] = {
    {"text", TEXT, ALWAYS, AT(witness.text)},
    {"byte", NUMBER, ALWAYS, AT(witness.byte)},
    {"elements", LIST, ALWAYS, AT(witness.elements), LIST_OF_OBJECTS(element_fields)},
    {0},
};

static const struct field mark_fields[] = {
    {"by", TEXT, ALWAYS, AT(acceptance.suppressed.by)},
    {"reason", TEXT, ALWAYS, AT(acceptance.suppressed.reason)},
    {"file", TEXT, OPTIONAL, AT(acceptance.suppressed.file)},
    {"line", NUMBER, OPTIONAL, AT(acceptance.suppressed.line)},
    {0},
};

static const struct field finding_fields[] = {
    {"rule", TEXT, ALWAYS, AT(id.rule)},
    {"level", LEVEL, ALWAYS, AT(level)},
    {"message", TEXT, ALWAYS, AT(message)},
    {"operation", TEXT, ALWAYS, AT(id.operation)},
    {"inside", LOCATION, OPTIONAL, AT(id.inside)},
    {"dependency", TEXT, OPTIONAL, AT(dependency)},
    {"victim", LOCATION, OPTIONAL, AT(id.victim)},
    {"likelihood", NUMBER, ALWAYS, AT(likelihood)},
    {"stack", STACK, ALWAYS, AT(stack)},
    {"tests", LIST, ALWAYS, AT(tests), LIST_OF(TEXT)},
    {"pids", LIST, ALWAYS, AT(pids), LIST_OF(NUMBER)},
    {"ranks", LIST, ALWAYS, AT(ranks), LIST_OF(NUMBER)},
    {"views", LIST, ALWAYS, AT(views), LIST_OF_OBJECTS(view_fields)},
    {"storages", LIST, ALWAYS, AT(storages), LIST_OF_OBJECTS(storage_fields)},
    {"witness", OBJECT, OPTIONAL, 0, witness_fields},
    {"story", LIST, ALWAYS, AT(story), LIST_OF_OBJECTS(step_fields)},
    {"fix", TEXT, ALWAYS, AT(advice)},
    {"fails", FLAG, ALWAYS, AT(fails)},
    {0},
};

static const struct field unchecked_fields[] = {
    {"kind", TEXT, ALWAYS, AT(id.operation)},
    {"message", TEXT, ALWAYS, AT(message)},
    {"advice", TEXT, ALWAYS, AT(advice)},
    {"blocks_verdict", FLAG, ALWAYS, AT(fails)},
    {0},
};

static const struct field common_fields[] = {
    {"location", LOCATION, ALWAYS, AT(id.location)},
    {"count", NUMBER, ALWAYS, AT(count)},
    {"fingerprint", TEXT, ALWAYS, AT(fingerprint)},
    {"suppressed", OBJECT, OPTIONAL, 0, mark_fields},
    {"baselined", FLAG, ALWAYS, AT(acceptance.is_baselined)},
    {"ignore_hint", TEXT, OPTIONAL, AT(ignore_hint)},
    {0},
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): `type` is a type
#define VALUE(type) (*(type *)((char *)owner + field->offset))

static bool is_empty(const struct field *field, const void *owner)
{
    switch (field->type) {
    case TEXT:
        return !*VALUE(const char *);
    case NUMBER:
        return VALUE(int64_t) == 0;
    case INDEX:
        return VALUE(int64_t) == NO_INDEX;
    case LOCATION:
        return VALUE(const struct location *) == &location_none;
    default:
        return is_empty(field->parts, owner);
    }
}

static json_t *write_fields(json_t *object, const struct field *fields, const void *owner);

static json_t *write_value(const struct field *field, const void *owner)
{
    switch (field->type) {
    case TEXT:
        return json_string_nocheck(VALUE(const char *));
    case NUMBER:
    case INDEX:
        return json_integer(VALUE(int64_t));
    case FLAG:
        return json_boolean(VALUE(bool));
    case LEVEL:
        return json_string(level_name(VALUE(enum level)));
    case LOCATION:
        return location_json(VALUE(const struct location *));
    case STACK:
        return stack_json(VALUE(const struct stack *));
    case OBJECT:
        return write_fields(json_object(), field->parts, owner);
    case NUMBERS:
        return numbers_json(VALUE(const struct numbers *)->values, VALUE(const struct numbers *)->count);
    case LIST:
        break;
    }
    json_t *list = json_array();
    GArray *items = VALUE(GArray *);
    for (size_t i = 0; i < items->len; i++)
        json_array_append_new(list, write_value(field->parts, items->data + i * g_array_get_element_size(items)));
    return list;
}

static json_t *write_fields(json_t *object, const struct field *fields, const void *owner)
{
    for (const struct field *field = fields; field->key; field++)
        if (field->presence == ALWAYS || !is_empty(field, owner))
            json_object_set_new_nocheck(object, field->key, write_value(field, owner));
    return object;
}

json_t *finding_to_json(const struct finding *finding)
{
    json_t *json =
        write_fields(json_object(), finding_is_unchecked(finding) ? unchecked_fields : finding_fields, finding);
    return write_fields(json, common_fields, finding);
}

static const struct stack *read_stack(const json_t *json)
{
    g_autofree const struct location **frames = g_new(const struct location *, json_array_size(json));
    FOR_EACH(frame, json) {
        frames[frame_index] = location_from_json(frame);
    }
    return stack_intern(frames, json_array_size(json));
}

static const struct numbers *read_numbers(const json_t *json)
{
    int64_t values[SS_MAX_RANK] = {0}; /* the schema allows no more */
    FOR_EACH(value, json) {
        values[value_index] = json_integer_value(value);
    }
    return intern_numbers(values, json_array_size(json));
}

static void read_fields(const json_t *object, const struct field *fields, void *owner);

/* A missing key, which is NULL, gives the empty value. */
static void read_value(const json_t *json, const struct field *field, void *owner)
{
    switch (field->type) {
    case TEXT:
        VALUE(const char *) = intern_text(json_string_value(json));
        break;
    case NUMBER:
    case INDEX:
        VALUE(int64_t) = json || field->type == NUMBER ? json_integer_value(json) : NO_INDEX;
        break;
    case FLAG:
        VALUE(bool) = json_is_true(json);
        break;
    case LEVEL:
        VALUE(enum level) = level_from_name(json_string_value(json));
        break;
    case LOCATION:
        VALUE(const struct location *) = location_from_json(json);
        break;
    case STACK:
        VALUE(const struct stack *) = read_stack(json);
        break;
    case NUMBERS:
        VALUE(const struct numbers *) = read_numbers(json);
        break;
    case OBJECT:
        read_fields(json, field->parts, owner);
        break;
    case LIST:
        g_array_set_size(VALUE(GArray *), json_array_size(json));
        FOR_EACH(item, json) {
            read_value(item, field->parts,
                       VALUE(GArray *)->data + item_index * g_array_get_element_size(VALUE(GArray *)));
        }
    }
}

static void read_fields(const json_t *object, const struct field *fields, void *owner)
{
    for (const struct field *field = fields; field->key; field++)
        read_value(json_object_get(object, field->key), field, owner);
}

struct finding *finding_from_json(const json_t *json, bool is_unchecked)
{
    struct finding *finding = finding_create(&finding_blank, sizeof *finding);
    read_fields(json, is_unchecked ? unchecked_fields : finding_fields, finding);
    read_fields(json, common_fields, finding);
    if (is_unchecked) {
        finding->id = unchecked_at(finding->id.location, finding->id.operation, "", "").id;
        finding->level = LEVEL_WARNING;
        finding->count = MAX(finding->count, 1);
    }
    return finding;
}
