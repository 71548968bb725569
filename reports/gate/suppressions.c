#include "reports/gate/suppressions.h"

#include "reports/failure.h"
#include "reports/formats/explain.h"
#include "reports/gate/fingerprint.h"
#include "reports/textfile.h"

enum field { FIELD_RULE, FIELD_PATH, FIELD_FUNCTION, FIELD_OPERATION, FIELD_SOURCE, FIELD_REASON, FIELD_COUNT };

static const char *const field_names[FIELD_COUNT] = {"rule", "path", "function", "operation", "source", "reason"};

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

/* Source text is compared without its white space, which formatters change. */
static char *comparable(enum field field, const char *value)
{
    if (field != FIELD_SOURCE)
        return field == FIELD_RULE ? g_ascii_strdown(value, -1) : g_strdup(value);
    GString *text = g_string_new(NULL);
    fingerprint_append_source(text, value);
    return g_strchomp(g_string_free(text, false));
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
                    "unknown key '%s'; the keys are rule, path, function, operation, source and reason", parts[0]);
    if (entry->fields[field])
        return fail(error, STATUS_BAD_INPUT, "%s is given twice; each suppression needs a line of its own", parts[0]);
    const char *value = g_strstrip(parts[1]);
    if (field == FIELD_PATH && g_str_has_prefix(value, "./"))
        value += 2;
    if (!*value)
        return fail(error, STATUS_BAD_INPUT, "%s is empty", parts[0]);
    entry->fields[field] = comparable(field, value);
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
    return selects || fail(error, STATUS_BAD_INPUT, "a suppression needs a rule, path, function, operation or source");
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
typedef struct subject {
    const json_t *location;
    char *values[FIELD_REASON]; /* the function with its class, if it has one */
} Subject;

static struct subject subject_of(const json_t *finding)
{
    const json_t *location = json_object_get(finding, "location");
    const char *owner = text_of(location, "class");
    return (struct subject){
        location,
        {[FIELD_RULE] = g_strdup(text_of(finding, "rule")),
         [FIELD_PATH] = g_strdup(frame_path(location)),
         [FIELD_FUNCTION] = g_strconcat(owner, *owner ? "." : "", text_of(location, "function"), NULL),
         [FIELD_OPERATION] = g_strdup(text_of(finding, "operation")),
         [FIELD_SOURCE] = comparable(FIELD_SOURCE, text_of(location, "source"))}};
}

static void subject_clear(void *data)
{
    struct subject *subject = data;
    for (enum field field = 0; field < FIELD_REASON; field++)
        g_free(subject->values[field]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

static bool field_matches(const struct suppression *entry, const struct subject *subject, enum field field)
{
    GPatternSpec *pattern = entry->patterns[field];
    if (!pattern || g_pattern_spec_match_string(pattern, subject->values[field]))
        return true;
    if (field == FIELD_PATH)
        return g_pattern_spec_match_string(entry->below_path, subject->values[field]);
    return field == FIELD_FUNCTION && g_pattern_spec_match_string(pattern, text_of(subject->location, "function"));
}

/* The first field from `field` on that does not match, or FIELD_REASON. */
static enum field mismatch(const struct suppression *entry, const struct subject *subject, enum field field)
{
    while (field < FIELD_REASON && field_matches(entry, subject, field))
        field++;
    return field;
}

/* Names a finding that the entry misses by one value, which is part of the finding's or the other way round. */
static json_t *near_miss(const struct suppression *entry, const GArray *subjects)
{
    for (size_t i = 0; i < subjects->len; i++) {
        const struct subject *subject = &g_array_index(subjects, struct subject, i);
        enum field field = mismatch(entry, subject, 0);
        const char *given = entry->fields[field], *actual = subject->values[field];
        if (!*actual || mismatch(entry, subject, field + 1) != FIELD_REASON ||
            (!strcasestr(given, actual) && !strcasestr(actual, given)))
            continue;
        g_autoptr(GString) text = g_string_new("The finding at ");
        struct page page = {text};
        say_place(&page, STYLE_PLAIN, subject->location);
        say(&page, STYLE_PLAIN, " differs only in its %s: %s", field_names[field], actual);
        return json_string(text->str);
    }
    return NULL;
}

void suppressions_apply(const Suppressions *suppressions, json_t *result)
{
    const GPtrArray *entries = suppressions->entries;
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) subjects = g_array_new(false, false, sizeof(struct subject));
    g_array_set_clear_func(subjects, subject_clear);
    FOR_EACH(finding, json_object_get(result, "findings")) {
        struct subject subject = subject_of(finding);
        g_array_append_val(subjects, subject);
        /* What a test allowed cannot be worked out again. */
        if (!g_str_equal(text_of(json_object_get(finding, "suppressed"), "by"), "test"))
            json_object_del(finding, "suppressed");
        /* Backwards, so that the first line that matches gives the reason. */
        for (size_t i = entries->len; i-- > 0;) {
            const struct suppression *entry = entries->pdata[i];
            if (mismatch(entry, &subject, 0) != FIELD_REASON)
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
            json_array_append_new(unused, json_pack("{sO si ss so*}", "file", suppressions->name, "line", entry->line,
                                                    "text", entry->text, "hint", near_miss(entry, subjects)));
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

static char *suppression_for(const json_t *finding)
{
    g_auto(Subject) subject = subject_of(finding);
    g_autofree char *source = g_strdup(text_of(subject.location, "source"));
    g_strstrip(g_strdelimit(source, "\t\n\f\r", ' '));
    GString *line = g_string_new(NULL);
    for (enum field field = 0; field < FIELD_REASON; field++) {
        if (!*subject.values[field])
            continue;
        g_string_append_printf(line, "%s=", field_names[field]);
        append_pattern(line, field == FIELD_SOURCE ? source : subject.values[field]);
        g_string_append_c(line, ' ');
    }
    return g_string_free(g_string_append(line, "reason=\"not reviewed yet\"\n"), false);
}

GString *suppressions_render(const json_t *result)
{
    json_auto_t *covered = json_object(); /* line -> its findings */
    FOR_EACH(finding, json_object_get(result, "findings")) {
        g_autofree char *line = finding_is_accepted(finding) ? NULL : suppression_for(finding);
        if (line)
            json_array_append(member_ensure(covered, line, json_array), finding);
    }
    struct page page = {g_string_new(NULL)};
    const char *line;
    json_t *findings;
    json_object_foreach(covered, line, findings) {
        FOR_EACH(finding, findings) {
            say(&page, STYLE_PLAIN, "# ");
            explain_heading(&page, finding);
        }
        g_string_append(page.text, line);
    }
    return page.text;
}
