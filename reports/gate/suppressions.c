#include "reports/gate/suppressions.h"

#include "reports/formats/explain.h"
#include "reports/gate/fingerprint.h"
#include "reports/result/sources.h"
#include "reports/textfile.h"
#include "trace/error.h"

enum field {
    FIELD_RULE,
    FIELD_KIND,
    FIELD_PATH,
    FIELD_FUNCTION,
    FIELD_OPERATION,
    FIELD_SOURCE,
    FIELD_DEPENDENCY,
    FIELD_VICTIM,
    FIELD_MESSAGE,
    FIELD_REASON,
    FIELD_COUNT
};

static const char *const field_names[FIELD_COUNT] = {"rule",   "kind",       "path",   "function", "operation",
                                                     "source", "dependency", "victim", "message",  "reason"};

struct suppression {
    int line;
    char *text;
    char *fields[FIELD_COUNT];            /* NULL where the line does not give one */
    GPatternSpec *patterns[FIELD_REASON]; /* the same, compiled */
    GPatternSpec *below_path;             /* for a path that names a folder */
};

struct suppressions {
    const char *name;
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
    if (field != FIELD_SOURCE && field != FIELD_VICTIM)
        return field <= FIELD_KIND ? g_ascii_strdown(value, -1) : g_strdup(value);
    GString *text = g_string_new(NULL);
    sources_append_squeezed(text, value);
    return g_strchomp(g_string_free(text, false));
}

static bool parse_field(struct suppression *entry, const char *word, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    if (g_strv_length(parts) < 2)
        return fail(error, ERROR_BAD_INPUT,
                    "expected KEY=VALUE, not '%s'; put no space around the = and quote a value that has spaces", word);
    enum field field = 0;
    while (field < FIELD_COUNT && g_ascii_strcasecmp(parts[0], field_names[field]) != 0)
        field++;
    if (field == FIELD_COUNT)
        return fail(error, ERROR_BAD_INPUT,
                    "unknown key '%s'; the keys are rule, kind, path, function, operation, source, dependency, victim, "
                    "message and reason",
                    parts[0]);
    if (entry->fields[field])
        return fail(error, ERROR_BAD_INPUT, "%s is given twice; each suppression needs a line of its own", parts[0]);
    const char *value = g_strstrip(parts[1]);
    if (field == FIELD_PATH && g_str_has_prefix(value, "./"))
        value += 2;
    if (!*value)
        return fail(error, ERROR_BAD_INPUT, "%s is empty", parts[0]);
    entry->fields[field] = comparable(field, value);
    return true;
}

/* 0.1.0 gave a cell the path that its kernel made up, and knew no file for a function that was sent to a worker. */
static void migrate_path(struct suppression *entry)
{
    char **path = &entry->fields[FIELD_PATH];
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GRegex) cell = g_regex_new("ipykernel[_*][0-9*]*(?:/([0-9*]+)(?:\\.py)?)?$", 0, 0, NULL);
    if (g_regex_match(cell, *path, 0, &match)) {
        g_autofree char *number = g_match_info_fetch(match, 1);
        g_free(*path);
        *path = g_strdup_printf(CELL_PREFIX "%s>", number && *number ? number : "*");
    } else if (g_str_equal(*path, "<dynamic-code>") && entry->fields[FIELD_FUNCTION]) {
        g_clear_pointer(path, g_free);
    }
}

static bool compile(struct suppression *entry, GError **error)
{
    if (entry->fields[FIELD_PATH] &&
        (strstr(entry->fields[FIELD_PATH], "ipykernel") || *entry->fields[FIELD_PATH] == '<'))
        migrate_path(entry);
    const char *rule = entry->fields[FIELD_RULE], *path = entry->fields[FIELD_PATH];
    if (rule && !g_str_equal(rule, "*") && !is_rule_name(rule)) {
        g_autofree char *names = rule_names();
        return fail(error, ERROR_BAD_INPUT, "unknown rule '%s'; the rules are %s, and " UNCHECKED_RULE, rule, names);
    }
    const char *kind = entry->fields[FIELD_KIND];
    if (kind && !strpbrk(kind, "*?") && !g_str_equal(unchecked_kind(kind), kind))
        return fail(error, ERROR_BAD_INPUT,
                    "unknown kind '%s'; reports give the kind of an unchecked place in brackets", kind);
    if (!entry->fields[FIELD_REASON])
        return fail(error, ERROR_BAD_INPUT, "a suppression needs a reason=\"...\"");

    bool selects = false;
    for (enum field field = 0; field < FIELD_REASON; field++) {
        entry->patterns[field] = entry->fields[field] ? g_pattern_spec_new(entry->fields[field]) : NULL;
        selects |= entry->fields[field] != NULL;
    }
    if (path) {
        g_autofree char *below = g_build_filename(path, "*", NULL);
        entry->below_path = g_pattern_spec_new(below);
    }
    return selects || fail(error, ERROR_BAD_INPUT, "a suppression needs a rule, path, function, operation or source");
}

static bool parse_line(const char *line, int number, void *entries, GError **error)
{
    struct suppression *entry = g_new(struct suppression, 1);
    *entry = (struct suppression){.line = number, .text = g_strdup(line)};
    g_ptr_array_add(entries, entry);

    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL))
        return fail(error, ERROR_BAD_INPUT, "a quote is not closed, or the line ends in a backslash");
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
    *suppressions = (Suppressions){intern_text(name), g_steal_pointer(&entries)};
    return suppressions;
}

void suppressions_destroy(Suppressions *suppressions)
{
    g_ptr_array_unref(suppressions->entries);
    g_free(suppressions);
}

/* What a finding has for each field that selects. */
typedef struct subject {
    const struct finding *finding;
    char *values[FIELD_REASON]; /* the function with its class, and the dependency with its function */
} Subject;

static char *dotted(const char *owner, const char *name)
{
    return g_strconcat(owner, *owner && *name ? "." : "", name, NULL);
}

static struct subject subject_of(const struct finding *finding)
{
    const struct identity *id = &finding->id;
    bool is_unchecked = finding_is_unchecked(finding);
    return (struct subject){finding,
                            {[FIELD_RULE] = g_strdup(id->rule),
                             [FIELD_KIND] = g_strdup(is_unchecked ? id->operation : ""),
                             [FIELD_PATH] = g_strdup(location_path(id->location)),
                             [FIELD_FUNCTION] = dotted(id->location->class_name, id->location->function),
                             [FIELD_OPERATION] = g_strdup(is_unchecked ? "" : id->operation),
                             [FIELD_SOURCE] = comparable(FIELD_SOURCE, id->location->source),
                             [FIELD_DEPENDENCY] = dotted(finding->dependency, id->inside->function),
                             [FIELD_VICTIM] = comparable(FIELD_VICTIM, id->victim->source),
                             [FIELD_MESSAGE] = fingerprint_message(finding)}};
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
    const struct finding *finding = subject->finding;
    const char *const other_forms[FIELD_REASON] = {[FIELD_FUNCTION] = finding->id.location->function,
                                                   [FIELD_DEPENDENCY] = finding->dependency,
                                                   [FIELD_MESSAGE] = finding->message};
    return other_forms[field] && g_pattern_spec_match_string(pattern, other_forms[field]);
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
        const char *given = entry->fields[field], *actual = field < FIELD_REASON ? subject->values[field] : "";
        if (field == FIELD_REASON || !*actual || mismatch(entry, subject, field + 1) != FIELD_REASON ||
            (!strcasestr(given, actual) && !strcasestr(actual, given)))
            continue;
        g_autoptr(GString) text = g_string_new("The finding at ");
        struct page page = {text};
        say_place(&page, STYLE_PLAIN, subject->finding->id.location);
        say(&page, STYLE_PLAIN, " differs only in its %s: %s", field_names[field], actual);
        return json_string(text->str);
    }
    return NULL;
}

void suppressions_apply(const Suppressions *suppressions, const GPtrArray *findings, json_t *unused)
{
    const GPtrArray *entries = suppressions->entries;
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) subjects = g_array_new(false, false, sizeof(struct subject));
    g_array_set_clear_func(subjects, subject_clear);
    EACH_FINDING(finding, findings) {
        if (!finding_can_be_accepted(finding))
            continue;
        struct subject subject = subject_of(finding);
        g_array_append_val(subjects, subject);
        /* What a test allowed cannot be worked out again. */
        struct suppression_mark *mark = &finding->acceptance.suppressed;
        if (!g_str_equal(mark->by, "test"))
            *mark = finding_blank.acceptance.suppressed;
        /* Backwards, so that the first line that matches gives the reason. */
        for (size_t i = entries->len; i-- > 0;) {
            const struct suppression *entry = entries->pdata[i];
            if (mismatch(entry, &subject, 0) != FIELD_REASON)
                continue;
            g_hash_table_add(used, entries->pdata[i]);
            *mark = (struct suppression_mark){"file", intern_text(entry->fields[FIELD_REASON]), suppressions->name,
                                              entry->line};
        }
    }
    for (size_t i = 0; unused && i < entries->len; i++) {
        const struct suppression *entry = entries->pdata[i];
        if (!g_hash_table_contains(used, entry))
            json_array_append_new(unused, json_pack("{ss si ss so*}", "file", suppressions->name, "line", entry->line,
                                                    "text", entry->text, "hint", near_miss(entry, subjects)));
    }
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

static char *suppression_for(const struct finding *finding)
{
    g_auto(Subject) subject = subject_of(finding);
    const char *const sources[FIELD_REASON] = {
        [FIELD_SOURCE] = finding->id.location->source, [FIELD_VICTIM] = finding->id.victim->source};
    bool needs_message = finding_is_unchecked(finding) && !*subject.values[FIELD_PATH];
    GString *line = g_string_new(NULL);
    for (enum field field = 0; field < FIELD_REASON; field++) {
        if (!*subject.values[field] || (field == FIELD_MESSAGE && !needs_message))
            continue;
        g_autofree char *source = sources[field] ? g_strdelimit(g_strdup(sources[field]), "\t\n\f\r", ' ') : NULL;
        g_string_append_printf(line, "%s=", field_names[field]);
        append_pattern(line, source ? g_strstrip(source) : subject.values[field]);
        g_string_append_c(line, ' ');
    }
    return g_string_free(g_string_append(line, "reason=\"not reviewed yet\"\n"), false);
}

void suppressions_render(FILE *out, const struct result *result)
{
    g_autoptr(GPtrArray) entries = result_entries(result), lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) covered =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    EACH_FINDING(entry, entries) {
        if (finding_is_accepted(entry) || !finding_can_be_accepted(entry))
            continue;
        g_autofree char *line = suppression_for(entry);
        GPtrArray *findings = g_hash_table_lookup(covered, line);
        if (!findings) {
            g_hash_table_insert(covered, line, findings = g_ptr_array_new());
            g_ptr_array_add(lines, g_steal_pointer(&line));
        }
        g_ptr_array_add(findings, entry);
    }
    for (size_t i = 0; i < lines->len; i++) {
        g_autoptr(GString) comments = g_string_new(NULL);
        EACH_FINDING(finding, (GPtrArray *)g_hash_table_lookup(covered, lines->pdata[i])) {
            explain_heading(&(struct page){g_string_append(comments, "# ")}, finding);
        }
        fprintf(out, "%s%s", comments->str, (char *)lines->pdata[i]);
    }
}
