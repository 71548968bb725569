#include "analyzer/result/location.h"

#include <string.h>

#include "analyzer/result/document.h"

const struct location location_none = {"", "", "", "", .source = "", .class_name = ""};
const struct stack stack_none;

static const struct location *store(struct location *location)
{
    const char **texts[] = {&location->file,    &location->function, &location->module,
                            &location->address, &location->source,   &location->class_name};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = *texts[i] && **texts[i] ? intern_text(*texts[i]) : location_none.file;
    return memcmp(location, &location_none, sizeof *location) ? intern_bytes(location, sizeof *location)
                                                              : &location_none;
}

const struct location *location_intern(struct location location)
{
    bool has_file = location.file && *location.file;
    struct location bare = {location.file, location.function, has_file ? NULL : location.module,
                            location.line ? NULL : location.address, location.line};
    location.bare = store(&bare);
    const struct location *whole = store(&location);
    bare.bare = location.bare;
    return memcmp(&location, &bare, sizeof bare) ? whole : location.bare;
}

const struct stack *stack_intern(const struct location *const *frames, size_t depth)
{
    const struct stack *stack = &stack_none;
    while (depth--)
        stack = intern_bytes(&(struct stack){frames[depth], stack, stack->depth + 1}, sizeof *stack);
    return stack;
}

static const char *if_given(const char *text)
{
    return *text ? text : NULL;
}

static json_t *build_json(const struct location *at)
{
    json_t *statement =
        at->last_line ? json_pack("{sI sI}", "first", (json_int_t)at->first_line, "last", (json_int_t)at->last_line)
                      : NULL;
    return json_pack("{ss* so* ss* ss* ss* sb so* ss* so* ss* so*}", "file", if_given(at->file), "line",
                     at->line ? json_integer(at->line) : NULL, "function", if_given(at->function), "module",
                     if_given(at->module), "address", if_given(at->address), "own", at->is_own, "changed",
                     at->is_changed ? json_true() : NULL, "source", if_given(at->source), "copies",
                     at->copies ? json_integer(at->copies) : NULL, "class", if_given(at->class_name), "statement",
                     statement);
}

json_t *location_json(const struct location *location)
{
    /* Most stacks have their outer frames in common. */
    static struct {
        const struct location *location;
        json_t *json;
    } recent[4093];
    typeof(&recent[0]) slot = &recent[(uintptr_t)location % G_N_ELEMENTS(recent)];
    if (slot->location != location) {
        json_decref(slot->json);
        *slot = (typeof(*slot)){location, build_json(location)};
    }
    return json_incref(slot->json);
}

json_t *stack_json(const struct stack *stack)
{
    json_t *list = json_array();
    EACH_FRAME(at, stack) {
        json_array_append_new(list, location_json(at->frame));
    }
    return list;
}

const struct location *location_from_json(const json_t *json)
{
    const json_t *statement = json_object_get(json, "statement");
    return location_intern((struct location){text_of(json, "file"), text_of(json, "function"), text_of(json, "module"),
                                             text_of(json, "address"), number_of(json, "line"), flag_of(json, "own"),
                                             flag_of(json, "changed"), text_of(json, "source"), text_of(json, "class"),
                                             number_of(json, "copies"), number_of(statement, "first"),
                                             number_of(statement, "last")});
}
