#include "reports/suppressions.h"

#include "reports/explain.h"
#include "reports/failure.h"
#include "reports/textfile.h"

enum field { FIELD_RULE, FIELD_PATH, FIELD_FUNCTION, FIELD_OPERATION, FIELD_REASON, FIELD_COUNT };

static const char *const field_names[FIELD_COUNT] = {"rule", "path", "function", "operation", "reason"};

struct suppression {
    int line;
    char *text;
    char *fields[FIELD_COUNT];            /* NULL where the line does not give one */
    GPatternSpec *patterns[FIELD_REASON]; /* the same, compiled */
    GPatternSpec *below_path;             /* for a path that names a folder */
};

struct suppressions {
    json_t *name;
    GPtrArray *entries;
};

static void suppression_destroy(void *data)
{
    struct suppression *entry = data;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        g_free(entry->fields[field]);
    for (enum field field = 0; field < FIELD_REASON; field++)
        g_clear_pointer(&entry->patterns[field], g_pattern_spec_free);
    g_clear_pointer(&entry->below_path, g_pattern_spec_free);
    g_free(entry->text);
    g_free(entry);
}

static bool parse_field(struct suppression *entry, const char *word, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    if (g_strv_length(parts) < 2)
        return fail(error, STATUS_BAD_INPUT,
                    "expected KEY=VALUE, not '%s'; put no space round the = and quote a value that has spaces", word);
    enum field field = 0;
    while (field < FIELD_COUNT && g_ascii_strcasecmp(parts[0], field_names[field]) != 0)
        field++;
    if (field == FIELD_COUNT)
        return fail(error, STATUS_BAD_INPUT,
                    "unknown key '%s'; the keys are rule, path, function, operation and reason", parts[0]);
    if (entry->fields[field])
        return fail(error, STATUS_BAD_INPUT, "%s is given twice; each suppression needs a line of its own", parts[0]);
    const char *value = g_strstrip(parts[1]);
    if (field == FIELD_PATH && g_str_has_prefix(value, "./"))
        value += 2;
    if (!*value)
        return fail(error, STATUS_BAD_INPUT, "%s is empty", parts[0]);
    entry->fields[field] = field == FIELD_RULE ? g_ascii_strdown(value, -1) : g_strdup(value);
    return true;
}

static bool compile(struct suppression *entry, GError **error)
{
    const char *rule = entry->fields[FIELD_RULE], *path = entry->fields[FIELD_PATH];
    if (rule && !g_str_equal(rule, "*") && rule_from_name(rule) == RULE_COUNT) {
        g_autofree char *names = rule_names();
        return fail(error, STATUS_BAD_INPUT, "unknown rule '%s'; the rules are %s", rule, names);
    }
    if (!entry->fields[FIELD_REASON])
        return fail(error, STATUS_BAD_INPUT, "a suppression needs a reason=\"...\"");

    bool selects = false;
    for (enum field field = 0; field < FIELD_REASON; field++) {
        entry->patterns[field] = entry->fields[field] ? g_pattern_spec_new(entry->fields[field]) : NULL;
        selects |= entry->fields[field] != NULL;
    }
    if (path) {
        g_autofree char *below = g_build_filename(path, "*", NULL);
        entry->below_path = g_pattern_spec_new(below);
    }
    return selects || fail(error, STATUS_BAD_INPUT, "a suppression needs a rule, path, function or operation");
}

static bool parse_line(const char *line, int number, void *entries, GError **error)
{
    struct suppression *entry = g_new(struct suppression, 1);
    *entry = (struct suppression){.line = number, .text = g_strdup(line)};
    g_ptr_array_add(entries, entry);

    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL))
        return fail(error, STATUS_BAD_INPUT, "a quote is not closed, or the line ends in a backslash");
    for (char **word = words; *word; word++) {
        if (!parse_field(entry, *word, error))
            return false;
    }
    return compile(entry, error);
}

Suppressions *suppressions_load(const char *path, const char *name, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(suppression_destroy);
    if (!textfile_parse(path, parse_line, entries, error))
        return NULL;
    Suppressions *suppressions = g_new(Suppressions, 1);
    *suppressions = (Suppressions){text_from_bytes(name), g_steal_pointer(&entries)};
    return suppressions;
}

void suppressions_destroy(Suppressions *suppressions)
{
    if (!suppressions)
        return;
    json_decref(suppressions->name);
    g_ptr_array_unref(suppressions->entries);
    g_free(suppressions);
}

/* What a finding has for each field that selects. */
struct subject {
    const char *values[FIELD_REASON];
};

static struct subject subject_of(const json_t *finding)
{
    const json_t *location = json_object_get(finding, "location");
    return (struct subject){{[FIELD_RULE] = text_of(finding, "rule"),
                             [FIELD_PATH] = frame_path(location),
                             [FIELD_FUNCTION] = text_of(location, "function"),
                             [FIELD_OPERATION] = text_of(finding, "operation")}};
}

static bool matches(const struct suppression *entry, const struct subject *subject)
{
    for (enum field field = 0; field < FIELD_REASON; field++) {
        const char *value = subject->values[field];
        if (entry->patterns[field] && !g_pattern_spec_match_string(entry->patterns[field], value) &&
            !(field == FIELD_PATH && g_pattern_spec_match_string(entry->below_path, value)))
            return false;
    }
    return true;
}

void suppressions_apply(const Suppressions *suppressions, json_t *result)
{
    const GPtrArray *entries = suppressions->entries;
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    FOR_EACH(finding, json_object_get(result, "findings")) {
        struct subject subject = subject_of(finding);
        /* What a test allowed cannot be worked out again. */
        if (!g_str_equal(text_of(json_object_get(finding, "suppressed"), "by"), "test"))
            json_object_del(finding, "suppressed");
        /* Backwards, so that the first line that matches gives the reason. */
        for (size_t i = entries->len; i-- > 0;) {
            const struct suppression *entry = entries->pdata[i];
            if (!matches(entry, &subject))
                continue;
            g_hash_table_add(used, entries->pdata[i]);
            json_object_set_new(finding, "suppressed",
                                json_pack("{ss ss sO si}", "by", "file", "reason", entry->fields[FIELD_REASON], "file",
                                          suppressions->name, "line", entry->line));
        }
    }

    json_t *unused = json_array();
    for (size_t i = 0; i < entries->len; i++) {
        const struct suppression *entry = entries->pdata[i];
        if (!g_hash_table_contains(used, entry))
            json_array_append_new(
                unused, json_pack("{sO si ss}", "file", suppressions->name, "line", entry->line, "text", entry->text));
    }
    json_object_set_new(result, "unused_suppressions", unused);
}

static void append_pattern(GString *out, const char *value)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const char *at = value; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool trimmed = character == ' ' && (at == value || !at[1]);
        g_string_append_unichar(pattern, is_harmless(character) && !trimmed ? character : '?');
    }
    g_autofree char *quoted = g_shell_quote(pattern->str);
    g_string_append(out, strpbrk(pattern->str, " \"'\\#") ? quoted : pattern->str);
}

GString *suppressions_render(const json_t *result)
{
    struct page page = {g_string_new(NULL)};
    FOR_EACH(finding, json_object_get(result, "findings")) {
        if (finding_is_accepted(finding))
            continue;
        say(&page, STYLE_PLAIN, "# ");
        explain_heading(&page, finding);
        struct subject subject = subject_of(finding);
        for (enum field field = 0; field < FIELD_REASON; field++) {
            if (!*subject.values[field])
                continue;
            say(&page, STYLE_PLAIN, "%s=", field_names[field]);
            append_pattern(page.text, subject.values[field]);
            say(&page, STYLE_PLAIN, " ");
        }
        say(&page, STYLE_PLAIN, "reason=\"not reviewed yet\"");
        end_line(&page);
    }
    return page.text;
}
