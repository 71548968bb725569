#include "trace/command.h"

#include <stdbool.h>
#include <string.h>

/* An option that is not listed may take a value, so the search for a script ends there. */
static const struct interpreter {
    const char *name;
    const char *flags, *options; /* the letters that take no value, and those that take one */
    bool runs_modules;
} interpreters[] = {
    {"python", "bBdEiIOPqRsSuvx", "WX", true},
    {"pypy", "bBdEiIOPqRsSuvx", "WX", true},
    {"sh", "aefuvx", "o"},
    {"dash", "aefuvx", "o"},
    {"bash", "aefluvx", "oO"},
    {"zsh", "aefluvx", "o"},
};

static const struct interpreter *interpreter_of(const char *program)
{
    const char *slash = strrchr(program, '/'), *name = slash ? slash + 1 : program;
    for (size_t i = 0; i < sizeof interpreters / sizeof *interpreters; i++) {
        size_t length = strlen(interpreters[i].name);
        /* A version may follow, as in python3.13t. */
        if (strncmp(name, interpreters[i].name, length) == 0 && !name[length + strspn(name + length, "0123456789.dt")])
            return &interpreters[i];
    }
    return NULL;
}

size_t command_public_words(char *const *arguments, const char *words[COMMAND_MAX_WORDS])
{
    words[0] = *arguments ?: "";
    const struct interpreter *interpreter = interpreter_of(words[0]);
    while (interpreter && *++arguments) {
        if (**arguments != '-' && **arguments != '+') {
            words[1] = *arguments;
            return 2;
        }
        const char *letter = *arguments + 1 + strspn(*arguments + 1, interpreter->flags);
        if (*letter == 'c') {
            words[1] = "-c";
            return 2;
        }
        if (*letter == 'm' && interpreter->runs_modules) {
            words[1] = "-m";
            words[2] = letter[1] ? letter + 1 : arguments[1];
            return words[2] ? 3 : 2;
        }
        /* After a lone dash the script comes from standard input, and the rest are its arguments. */
        if (!(*arguments)[1] || (*letter && !strchr(interpreter->options, *letter)))
            break;
        if (*letter && !letter[1] && !*++arguments)
            break;
    }
    return 1;
}

void command_cut(char *line, size_t bytes, char separator)
{
    enum { MOST_ARGUMENTS = 32 };
    char *arguments[MOST_ARGUMENTS + 1] = {0}, *end = line + bytes - 1, *next = line;
    *end = '\0';
    for (size_t count = 0; count < MOST_ARGUMENTS && next < end && *next; next++) {
        arguments[count++] = next;
        while (*next && *next != separator)
            next++;
        *next = '\0';
    }
    const char *words[COMMAND_MAX_WORDS];
    size_t count = command_public_words(arguments, words);
    char cut[bytes + sizeof " -m "], *cursor = cut;
    memset(cut, 0, sizeof cut);
    for (size_t i = 0; i < count; i++)
        cursor = stpcpy(stpcpy(cursor, i ? " " : ""), words[i]);
    memcpy(line, cut, bytes - 1);
}
