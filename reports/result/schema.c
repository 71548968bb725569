#include "reports/result/schema.h"

#include "trace/error.h"

static const char result_schema_text[] =
#include "result_schema.h"
    ;

static const char *const type_names[] = {
    [JSON_OBJECT] = "object", [JSON_ARRAY] = "array",  [JSON_STRING] = "string", [JSON_INTEGER] = "integer",
    [JSON_REAL] = "number",   [JSON_TRUE] = "boolean", [JSON_FALSE] = "boolean", [JSON_NULL] = "null",
};

/* A schema with its keywords looked up once. NULL allows anything. */
struct constraint {
    const char *type; /* one of type_names */
    json_t *choices, *required, *dependent;
    json_t *minimum, *maximum, *min_items, *max_items;
    GHashTable *properties; /* name -> struct constraint */
    const struct constraint *other_properties, *items;
};

/* A keyword that nothing here checks would let bad results in unnoticed. */
static void refuse_unknown_keywords(const json_t *schema)
{
    static const char *const known[] = {"$schema",  "$defs",       "$ref",
                                        "title",    "description", "type",
                                        "enum",     "required",    "dependentRequired",
                                        "minimum",  "maximum",     "minItems",
                                        "maxItems", "properties",  "additionalProperties",
                                        "items",    NULL};
    const char *keyword;
    json_t *value;
    json_object_foreach((json_t *)schema, keyword, value) {
        if (!g_strv_contains(known, keyword))
            g_error("the result's schema has the keyword '%s', which the validator does not know", keyword);
    }
}

static const struct constraint *compile(const json_t *schema, const json_t *definitions)
{
    if (!schema)
        return NULL;
    refuse_unknown_keywords(schema);
    const char *reference = strrchr(text_of(schema, "$ref"), '/');
    if (reference)
        return compile(json_object_get(definitions, reference + 1), definitions);

    struct constraint *constraint = g_new(struct constraint, 1);
    *constraint = (struct constraint){
        .type = text_of(schema, "type"),
        .choices = json_object_get(schema, "enum"),
        .required = json_object_get(schema, "required"),
        .dependent = json_object_get(schema, "dependentRequired"),
        .minimum = json_object_get(schema, "minimum"),
        .maximum = json_object_get(schema, "maximum"),
        .min_items = json_object_get(schema, "minItems"),
        .max_items = json_object_get(schema, "maxItems"),
        .properties = g_hash_table_new(g_str_hash, g_str_equal),
        .other_properties = compile(json_object_get(schema, "additionalProperties"), definitions),
        .items = compile(json_object_get(schema, "items"), definitions),
    };
    const char *key;
    json_t *property;
    json_object_foreach(json_object_get(schema, "properties"), key, property) {
        g_hash_table_insert(constraint->properties, (char *)key, (void *)compile(property, definitions));
    }
    return constraint;
}

static bool check_choice(const json_t *value, const json_t *choices, GError **error)
{
    FOR_EACH(choice, choices) {
        if (json_equal(value, choice))
            return true;
    }
    g_autofree char *allowed = json_dumps(choices, 0);
    return fail(error, ERROR_BAD_INPUT, " is not one of %s", allowed);
}

static bool check_range(const char *verb, json_int_t number, const json_t *low, const json_t *high, GError **error)
{
    if (low && number < json_integer_value(low))
        return fail(error, ERROR_BAD_INPUT, " %s %lld, below the minimum of %lld", verb, number,
                    json_integer_value(low));
    if (high && number > json_integer_value(high))
        return fail(error, ERROR_BAD_INPUT, " %s %lld, above the limit of %lld", verb, number,
                    json_integer_value(high));
    return true;
}

static bool check_required(const json_t *object, const json_t *keys, GError **error)
{
    FOR_EACH(key, keys) {
        if (!json_object_get(object, json_string_value(key)))
            return fail(error, ERROR_BAD_INPUT, ".%s is missing", json_string_value(key));
    }
    return true;
}

static bool check(const json_t *value, const struct constraint *constraint, GError **error);

static bool check_object(const json_t *object, const struct constraint *constraint, GError **error)
{
    if (!check_required(object, constraint->required, error))
        return false;
    for (void *at = json_object_iter((json_t *)object); at; at = json_object_iter_next((json_t *)object, at)) {
        const char *key = json_object_iter_key(at);
        const struct constraint *member = g_hash_table_lookup(constraint->properties, key);
        if (!check_required(object, json_object_get(constraint->dependent, key), error))
            return false;
        if (!check(json_object_iter_value(at), member ? member : constraint->other_properties, error)) {
            g_prefix_error(error, ".%s", key);
            return false;
        }
    }
    return true;
}

static bool check_array(const json_t *array, const struct constraint *constraint, GError **error)
{
    FOR_EACH(item, array) {
        if (!check(item, constraint->items, error)) {
            g_prefix_error(error, "[%zu]", item_index);
            return false;
        }
    }
    return check_range("has length", (json_int_t)json_array_size(array), constraint->min_items, constraint->max_items,
                       error);
}

static bool check(const json_t *value, const struct constraint *constraint, GError **error)
{
    if (!constraint)
        return true;
    if (constraint->choices)
        return check_choice(value, constraint->choices, error);
    const char *type = type_names[json_typeof(value)];
    if (!g_str_equal(constraint->type, type))
        return fail(error, ERROR_BAD_INPUT, " has type %s, not %s", type, constraint->type);
    if (json_is_object(value))
        return check_object(value, constraint, error);
    if (json_is_array(value))
        return check_array(value, constraint, error);
    return check_range("is", json_integer_value(value), constraint->minimum, constraint->maximum, error);
}

bool schema_check(const json_t *value, const char *definition, GError **error)
{
    static json_t *schema;
    static GHashTable *compiled; /* part of the schema -> struct constraint */
    if (!schema) {
        schema = json_loads(result_schema_text, 0, NULL);
        compiled = g_hash_table_new(NULL, NULL);
    }
    json_t *definitions = json_object_get(schema, "$defs"),
           *part = definition ? json_object_get(definitions, definition) : schema;
    if (!g_hash_table_contains(compiled, part))
        g_hash_table_insert(compiled, part, (void *)compile(part, definitions));
    return check(value, g_hash_table_lookup(compiled, part), error);
}
