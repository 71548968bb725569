#include "analyzer/source/mentions.h"

#include <string.h>

#include "analyzer/source/places.h"

static char *first_group(const char *pattern, const char *line)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return regex && g_regex_match(regex, line, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* In `name = a.b[...].method(...)`, or `for name in` the same. Any other call might keep the result too. */
static char *assigned_name(const char *line, const char *operator_name)
{
    const char *dot = strrchr(operator_name, '.');
    g_autofree char *method = g_regex_escape_string(dot ? dot + 1 : operator_name, -1);
    g_autofree char *pattern =
        g_strdup_printf("^\\s*(?|(\\w+) *= *|for +(\\w+) +in +)\\w+"
                        "(?:\\.%s(\\((?:[^()]|(?2))*\\))|\\.\\w+|(\\[(?:[^][]|(?3))*\\]))+:?\\s*(?:#.*)?$",
                        method);
    return first_group(pattern, line);
}

static bool starts_outer_statement(const char *line)
{
    return g_ascii_isalpha(line[0]) || line[0] == '_';
}

static bool only_writes(char **lines, int origin, int write, const char *name, bool is_global)
{
    /* Some built-in functions reach a variable without its name. */
    g_autofree char *word =
        g_strdup_printf("^[^#]*\\b(?:%s\\b|(?:locals|globals|vars)\\(\\))|[\"'].*\\b%s\\b", name, name);
    g_autofree char *store = g_strdup_printf("^\\s*(for +)?%s(?!.*\\b%s\\b)(?:\\.\\w+|(\\[(?:[^][]|(?2))*\\]))* "
                                             "*(?(1)in |(?:(?:[-+*/%%&|^]|//|\\*\\*)?=(?!=)|(?<=\\.fill|\\.sort)\\())",
                                             name, name);
    g_autoptr(GRegex) mention = g_regex_new(word, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) assignment = g_regex_new(store, G_REGEX_RAW, 0, NULL);
    if (!mention || !assignment || !g_regex_match(assignment, lines[write], 0, NULL))
        return false;
    int first = origin;
    while (first > 0 && (is_global || !starts_outer_statement(lines[first])))
        first--;
    for (int i = first; lines[i] && (is_global || i <= MAX(origin, write) || !starts_outer_statement(lines[i])); i++)
        if (g_regex_match(mention, lines[i], 0, NULL) && !g_regex_match(assignment, lines[i], 0, NULL))
            return false;
    return true;
}

static bool search_source(const struct moment *origin, struct site *write)
{
    const struct place *made = site_location(origin->site), *written = site_location(write);
    g_autofree char *text = NULL;
    if (!site_is_direct(write) || made->file != written->file || made->function != written->function ||
        made->line < 1 || written->line < 1 || made->claim != OWN_SOURCE || made->changed ||
        !g_file_get_contents(write->frames[0]->place, &text, NULL, NULL))
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    if ((int)g_strv_length(lines) < MAX(made->line, written->line))
        return false;
    /* What an imported module or a class defines, other files can read. */
    bool is_global = write->places->len == 1;
    g_autofree char *definition = g_strdup_printf("def %s(", made->function ? made->function : "");
    g_autofree char *name = assigned_name(lines[made->line - 1], origin->op->name);
    return name && (is_global || strstr(text, definition)) &&
           only_writes(lines, made->line - 1, written->line - 1, name, is_global);
}

bool variable_is_only_written(const struct moment *origin, struct site *write)
{
    if (write->unread_origin != origin->site && write->read_origin != origin->site)
        *(search_source(origin, write) ? &write->unread_origin : &write->read_origin) = origin->site;
    return write->unread_origin == origin->site;
}
