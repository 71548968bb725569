/*
 * system() and popen() start their shell without passing through the hooks in children.c. If the program has taken the
 * tracer's variables out of its environment, the command puts them back: changing `environ` would race with threads.
 */
#include <dlfcn.h>
#include <paths.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "tracer/process/children.h"

static void put_quoted(FILE *script, const char *text)
{
    fputc('\'', script);
    for (; *text; text++)
        *text == '\'' ? fputs("'\\''", script) : fputc(*text, script);
    fputc('\'', script);
}

static void put_export(const char *entry, void *script)
{
    fputs("export ", script);
    put_quoted(script, entry);
    fputs("; ", script);
}

/* NULL if `command` will do as it is. */
static char *traced_command(const char *command)
{
    char *text = NULL;
    size_t length;
    FILE *script = command ? open_memstream(&text, &length) : NULL;
    if (!script)
        return NULL;
    children_visit_missing_variables(put_export, script);
    bool is_needed = ftell(script) > 0;
    fputs("exec " _PATH_BSHELL " -c ", script);
    put_quoted(script, command);
    fputs(" sh", script);
    if (fclose(script) == 0 && is_needed)
        return text;
    free(text);
    return NULL;
}

__attribute__((visibility("default"))) int system(const char *command)
{
    typeof(system) *real = dlsym(RTLD_NEXT, "system");
    char *traced = traced_command(command);
    int status = real(traced ? traced : command);
    free(traced);
    return status;
}

__attribute__((visibility("default"))) FILE *popen(const char *command, const char *modes)
{
    typeof(popen) *real = dlsym(RTLD_NEXT, "popen");
    char *traced = traced_command(command);
    FILE *pipe = real(traced ? traced : command, modes);
    free(traced);
    return pipe;
}
