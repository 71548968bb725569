#include "analyzer/symbols/names.h"

#include <glib.h>
#include <string.h>

enum { LONGEST_NAME = 60 };

/* The length of a part at `at` whose brackets or spaces mean something else, or 0. */
static size_t literal_length(const char *at)
{
    static const char *const literals[] = {"(anonymous namespace)", "operator()", "operator<< ", "operator< ",
                                           "operator "};
    for (size_t i = 0; i < G_N_ELEMENTS(literals); i++)
        if (g_str_has_prefix(at, literals[i]))
            return strlen(literals[i]);
    if (!g_str_has_prefix(at, "operator"))
        return 0;
    size_t length = strlen("operator");
    /* In `operator=<T>` the bracket opens the arguments. */
    return length + strspn(at + length, at[length] == '<' ? "<=>" : "->=");
}

static const char *after_arguments(const char *at)
{
    int angles = 0, parentheses = 0;
    do {
        parentheses += (*at == '(') - (*at == ')');
        angles += parentheses ? 0 : (*at == '<') - (*at == '>');
        at += MAX(literal_length(at), 1);
    } while (*at && angles > 0);
    return at;
}

const char *short_function_name(const char *name)
{
    if (!name || strlen(name) <= LONGEST_NAME || !strchr(name, '<'))
        return name;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = name; *at && (*at != '(' || literal_length(at));) {
        size_t length = MAX(literal_length(at), 1);
        if (*at == '<') {
            g_string_append(text, "<...>");
            length = (size_t)(after_arguments(at) - at);
        } else if (*at == ' ') {
            g_string_truncate(text, 0);
        } else {
            g_string_append_len(text, at, (gssize)length);
        }
        at += length;
    }
    return text->len ? g_intern_string(text->str) : name;
}
