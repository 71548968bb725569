#include "reports/result/outline.h"

#include <stdbool.h>

/* A longer one is likelier to be a misread file, in which one comment must not accept everything. */
enum { STATEMENT_MAX_LINES = 200 };

struct scanner {
    bool is_c;
    int depth;          /* of brackets */
    const char *closer; /* what ends the string or comment that is open, or NULL */
    bool is_open;       /* a statement has begun and not ended */
};

static bool is_c_family(const char *file)
{
    static const char *const extensions[] = {"c",  "h",   "cc",  "hh",  "cpp", "hpp", "cxx", "hxx", "c++", "h++",
                                             "cu", "cuh", "hip", "inc", "inl", "ipp", "tcc", "mm",  "rs",  NULL};
    const char *dot = strrchr(file, '.');
    g_autofree char *extension = g_ascii_strdown(dot ? dot + 1 : "", -1);
    return g_strv_contains(extensions, extension);
}

/* What closes the string that opens at `at`, or NULL if none does. */
static const char *string_closer(const struct scanner *scanner, const char *line, const char *at)
{
    if (*at == '"')
        return !scanner->is_c && g_str_has_prefix(at, "\"\"\"") ? "\"\"\"" : "\"";
    bool separates_digits = scanner->is_c && at > line && g_ascii_isxdigit(at[-1]);
    if (*at != '\'' || separates_digits)
        return NULL;
    return !scanner->is_c && g_str_has_prefix(at, "'''") ? "'''" : "'";
}

/* Steps over the rest of the open string or comment, or of the line. */
static const char *skip_enclosed(struct scanner *scanner, const char *at)
{
    for (; *at; at++) {
        if (g_str_has_prefix(at, scanner->closer))
            return at + strlen(g_steal_pointer(&scanner->closer));
        if (*at == '\\' && at[1] && *scanner->closer != '*')
            at++;
    }
    return at;
}

/* Returns the line's last character of code, or 0 if it has none. */
static char scan_code(struct scanner *scanner, const char *line)
{
    char last = 0;
    for (const char *at = line; *at;) {
        if (scanner->closer) {
            if (*scanner->closer != '*')
                last = '"';
            at = skip_enclosed(scanner, at);
        } else if (scanner->is_c ? at[0] == '/' && at[1] == '/' : *at == '#') {
            break;
        } else if (scanner->is_c && at[0] == '/' && at[1] == '*') {
            scanner->closer = "*/";
            at += 2;
        } else if ((scanner->closer = string_closer(scanner, line, at))) {
            last = '"';
            at += strlen(scanner->closer);
        } else {
            if (strchr(scanner->is_c ? "([" : "([{", *at))
                scanner->depth++;
            else if (strchr(scanner->is_c ? ")]" : ")]}", *at))
                scanner->depth = MAX(scanner->depth - 1, 0);
            if (!g_ascii_isspace(*at))
                last = *at;
            at++;
        }
    }
    return last;
}

/* Whether the next line belongs with this one. */
static bool scan_line(struct scanner *scanner, const char *line)
{
    char first = line[strspn(line, " \t\f")], last = scan_code(scanner, line);
    bool is_continued = last && g_str_has_suffix(line, "\\");
    if (scanner->closer && !scanner->closer[1] && !is_continued)
        scanner->closer = NULL;
    if (!last)
        return scanner->is_open || scanner->closer || first;
    if (!scanner->is_c)
        scanner->is_open = scanner->depth || scanner->closer || last == '\\';
    else if (first == '#')
        scanner->is_open = is_continued;
    else
        scanner->is_open = last != ';' && (scanner->depth || !strchr("{}:", last));
    return scanner->is_open;
}

struct class_block {
    size_t indent;
    const char *name;
};

/* The class that the statement starting on `line` lies in. `classes` holds the open ones, outermost first. */
static const char *enter_statement(GArray *classes, const char *line)
{
    size_t indent = strspn(line, " \t");
    while (classes->len && g_array_index(classes, struct class_block, classes->len - 1).indent >= indent)
        g_array_set_size(classes, classes->len - 1);
    const char *owner = classes->len ? g_array_index(classes, struct class_block, classes->len - 1).name : NULL;
    if (g_str_has_prefix(line + indent, "class ")) {
        const char *name = line + indent + strlen("class ");
        name += strspn(name, " ");
        g_autofree char *path =
            g_strdup_printf("%s%s%.*s", owner ? owner : "", owner ? "." : "", (int)strcspn(name, " :(["), name);
        struct class_block block = {indent, g_intern_string(path)};
        g_array_append_val(classes, block);
    }
    return owner;
}

GArray *outline_of(const char *file, const GPtrArray *lines)
{
    GArray *outline = g_array_sized_new(false, false, sizeof(struct outline_line), lines->len);
    g_autoptr(GArray) classes = g_array_new(false, false, sizeof(struct class_block));
    struct scanner scanner = {.is_c = is_c_family(file)};
    const char *owner = NULL;
    for (int first = 1, number = 1; number <= (int)lines->len; number++) {
        const char *line = lines->pdata[number - 1];
        char opening = line[strspn(line, " \t\f")];
        if (!scanner.is_c && !scanner.is_open && opening && opening != '#')
            owner = enter_statement(classes, line);
        if (scan_line(&scanner, line) && number < (int)lines->len)
            continue;
        bool too_long = number - first >= STATEMENT_MAX_LINES;
        for (int member = first; member <= number; member++) {
            struct outline_line entry = {too_long ? member : first, too_long ? member : number, owner};
            g_array_append_val(outline, entry);
        }
        first = number + 1;
    }
    return outline;
}
