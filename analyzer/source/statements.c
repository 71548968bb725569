#include "analyzer/source/statements.h"

#include <string.h>

/* The lines of the file that holds both, if the user's own code made both calls in one function; else NULL. */
static char **lines_around(struct site *first, struct site *second)
{
    const struct place *a = site_location(first), *b = site_location(second);
    g_autofree char *text = NULL;
    if (!site_is_direct(first) || !site_is_direct(second) || a->file != b->file || a->function != b->function ||
        a->line < 1 || b->line < 1 || a->claim != OWN_SOURCE || a->changed ||
        !g_file_get_contents(a->path, &text, NULL, NULL))
        return NULL;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    return (int)g_strv_length(lines) >= MAX(a->line, b->line) ? g_steal_pointer(&lines) : NULL;
}

static bool matches(const char *pattern, const char *line)
{
    return g_regex_match_simple(pattern, line, G_REGEX_RAW, 0);
}

static bool are_consecutive(char **lines, int first, int second)
{
    static const char *const has_control_or_more = "^\\W*(?:if|elif|else|for|while|do|case|default|except)\\b|;\\s*\\w";
    size_t indent = strspn(lines[first], " \t");
    if (first >= second || strspn(lines[second], " \t") != indent || matches(has_control_or_more, lines[first]) ||
        matches(has_control_or_more, lines[second]))
        return false;
    for (int i = first + 1; i < second; i++)
        if (!matches("^\\s*(?:$|#|//|/\\*.*\\*/\\s*$)", lines[i]))
            return false;
    return true;
}

bool statements_are_consecutive(struct site *first, struct site *second)
{
    if (second->predecessor != first) {
        g_auto(GStrv) lines = lines_around(first, second);
        second->predecessor = first;
        second->follows_predecessor =
            lines && are_consecutive(lines, site_location(first)->line - 1, site_location(second)->line - 1);
    }
    return second->follows_predecessor;
}

static char *first_group(const char *pattern, const char *line)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return regex && g_regex_match(regex, line, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* `name = a.b[...].method(...)`, or `for name in` the same. Any other call might keep the result too. */
static bool is_plain_assignment(const char *line, const char *operator_name)
{
    const char *dot = strrchr(operator_name, '.');
    g_autofree char *method = g_regex_escape_string(dot ? dot + 1 : operator_name, -1);
    g_autofree char *pattern =
        g_strdup_printf("^\\s*(?|(\\w+) *= *|for +(\\w+) +in +)\\w+"
                        "(?:\\.%s(\\((?:[^()]|(?2))*\\))|\\.\\w+|(\\[(?:[^][]|(?3))*\\]))+:?\\s*(?:#.*)?$",
                        method);
    return matches(pattern, line);
}

static bool starts_outer_statement(const char *line)
{
    return g_ascii_isalpha(line[0]) || line[0] == '_';
}

/* How the lines of a file treat one variable. */
struct usage {
    char **lines;
    GRegex *mention, *store, *rebinding;
    bool is_global;
};

static struct usage usage_of(char **lines, const char *name, bool is_global)
{
    /* Some built-in functions reach a variable without its name. */
    g_autofree char *mention =
        g_strdup_printf("^[^#]*\\b(?:%s\\b|(?:locals|globals|vars)\\(\\))|[\"'].*\\b%s\\b", name, name);
    g_autofree char *store =
        g_strdup_printf("^\\s*(for +)?%s(?!.*\\b%s\\b)(?:\\.\\w+|(\\[(?:[^][]|(?2))*\\]))* "
                        "*(?(1)in |(?:(?:[-+*/%%&|^]|//|\\*\\*)?=(?!=)|(?<=\\.fill|\\.sort|[a-z]_)\\())",
                        name, name);
    g_autofree char *rebinding = g_strdup_printf("^\\s*%s *=(?!.*\\b%s\\b)", name, name);
    return (struct usage){lines, g_regex_new(mention, G_REGEX_RAW, 0, NULL), g_regex_new(store, G_REGEX_RAW, 0, NULL),
                          g_regex_new(rebinding, G_REGEX_RAW, 0, NULL), is_global};
}

static void usage_clear(struct usage *usage)
{
    g_regex_unref(usage->mention);
    g_regex_unref(usage->store);
    g_regex_unref(usage->rebinding);
}

static bool line_is(const struct usage *usage, int line, const GRegex *kind)
{
    return g_regex_match(kind, usage->lines[line], 0, NULL);
}

static bool line_reads(const struct usage *usage, int line)
{
    return line_is(usage, line, usage->mention) && !line_is(usage, line, usage->store);
}

static bool is_in_scope(const struct usage *usage, int line)
{
    return usage->lines[line] && (usage->is_global || !starts_outer_statement(usage->lines[line]));
}

static bool is_only_written(const struct usage *usage, int origin, int write)
{
    int first = origin;
    while (first > 0 && is_in_scope(usage, first))
        first--;
    for (int i = first; i <= MAX(origin, write) || is_in_scope(usage, i); i++)
        if (line_reads(usage, i))
            return false;
    return line_is(usage, write, usage->store);
}

static bool is_read_after(const struct usage *usage, int write)
{
    for (int i = write + 1; is_in_scope(usage, i) && !line_is(usage, i, usage->rebinding); i++)
        if (line_reads(usage, i))
            return true;
    return false;
}

static bool defines(char **lines, const char *function)
{
    g_autofree char *definition = g_strdup_printf("def %s(", function ? function : "");
    while (*lines && !strstr(*lines, definition))
        lines++;
    return *lines;
}

static enum variable_fate find_fate(const struct moment *origin, struct site *write)
{
    g_auto(GStrv) lines = lines_around(origin->site, write);
    int made = site_location(origin->site)->line - 1, written = site_location(write)->line - 1;
    g_autofree char *name = lines ? first_group("^\\s*(?|(\\w+) *=|for +(\\w+) +in )", lines[made]) : NULL;
    /* What an imported module or a class defines, other files can read. */
    bool is_global = write->places->len == 1;
    if (!name || !(is_global || defines(lines, site_location(write)->function)))
        return VARIABLE_IS_UNKNOWN;
    struct usage usage = usage_of(lines, name, is_global);
    enum variable_fate fate = VARIABLE_IS_UNKNOWN;
    if (is_read_after(&usage, written))
        fate = VARIABLE_IS_USED;
    else if (is_plain_assignment(lines[made], origin->op->name) && is_only_written(&usage, made, written))
        fate = VARIABLE_IS_ONLY_WRITTEN;
    usage_clear(&usage);
    return fate;
}

enum variable_fate variable_fate(const struct moment *origin, struct site *write)
{
    if (write->variable_origin != origin->site) {
        write->variable_origin = origin->site;
        write->variable_fate = find_fate(origin, write);
    }
    return write->variable_fate;
}
