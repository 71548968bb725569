/*
 * Keeps children traced when they are given an environment of their own. These hooks also run between vfork and exec,
 * in the parent's memory, so they allocate nothing and change nothing outside their own stack frames.
 */
#include "tracer/process/children.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "trace/format.h"
#include "tracer/hook/patch.h"
#include "tracer/process/settings.h"
#include "tracer/process/untraceable.h"

#define EXPORT __attribute__((visibility("default")))
#define PRELOAD_VARIABLE "LD_PRELOAD"

typedef char *const strings[];

static struct {
    typeof(execve) *execve;
    typeof(execvpe) *execvpe;
    typeof(fexecve) *fexecve;
    typeof(execveat) *execveat;
    typeof(posix_spawn) *posix_spawn, *posix_spawnp;
} real;

static const char *tracer_path;
static char folder_entry[sizeof TRACE_VARIABLE + PATH_MAX];

void children_start(void)
{
    real.execve = dlsym(RTLD_NEXT, "execve");
    real.execvpe = dlsym(RTLD_NEXT, "execvpe");
    real.fexecve = dlsym(RTLD_NEXT, "fexecve");
    real.execveat = dlsym(RTLD_NEXT, "execveat");
    real.posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
    real.posix_spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
    Dl_info self;
    if (settings()->enabled && dladdr((void *)children_start, &self)) {
        tracer_path = self.dli_fname;
        snprintf(folder_entry, sizeof folder_entry, "%s=%s", settings()->live ? LIVE_VARIABLE : TRACE_VARIABLE,
                 settings()->folder);
    }
}

static bool sets(const char *entry, const char *variable)
{
    size_t length = strlen(variable);
    return strncmp(entry, variable, length) == 0 && entry[length] == '=';
}

static bool names_folder(const char *entry)
{
    return sets(entry, LIVE_VARIABLE) || sets(entry, TRACE_VARIABLE);
}

/* What an environment has and lacks. */
struct survey {
    size_t count;
    const char *preload;
    size_t preload_bytes; /* of the entry that also names the tracer */
    bool has_folder;
};

static struct survey survey_of(strings environment)
{
    if (!real.execve)
        children_start();
    struct survey survey = {.preload = ""};
    for (; environment && environment[survey.count]; survey.count++) {
        const char *entry = environment[survey.count];
        if (sets(entry, PRELOAD_VARIABLE))
            survey.preload = entry + sizeof PRELOAD_VARIABLE;
        survey.has_folder |= names_folder(entry) && strchr(entry, '=')[1];
    }
    survey.preload_bytes =
        sizeof PRELOAD_VARIABLE + strlen(survey.preload) + 2 + (tracer_path ? strlen(tracer_path) : 0);
    return survey;
}

static char *const *complete(strings environment, const struct survey *survey, char **entries, char *preload)
{
    /* Under any path: a nested run may bring a tracer of its own, and two would record everything twice. */
    bool has_tracer = strstr(survey->preload, TRACER_FILE_NAME);
    if (!tracer_path || (has_tracer && survey->has_folder))
        return environment;
    char **next = entries;
    for (size_t i = 0; i < survey->count; i++)
        if ((has_tracer || !sets(environment[i], PRELOAD_VARIABLE)) &&
            (survey->has_folder || !names_folder(environment[i])))
            *next++ = environment[i];
    if (!has_tracer) {
        char *end = stpcpy(stpcpy(preload, PRELOAD_VARIABLE "="), survey->preload);
        stpcpy(stpcpy(end, *survey->preload ? ":" : ""), tracer_path);
        *next++ = preload;
    }
    if (!survey->has_folder)
        *next++ = folder_entry;
    *next = NULL;
    return entries;
}

/* Replaces `environment` by one that has the tracer's variables, and lives until the function returns. */
#define KEEP_TRACED(environment)                                    \
    struct survey survey = survey_of(environment);                  \
    char *entries[survey.count + 3], preload[survey.preload_bytes]; \
    (environment) = complete(environment, &survey, entries, preload)

void children_visit_missing_variables(void (*visit)(const char *entry, void *context), void *context)
{
    char *const *environment = environ;
    KEEP_TRACED(environment);
    for (size_t i = 0; environment == entries && entries[i]; i++)
        if (entries[i] == preload || entries[i] == folder_entry)
            visit(entries[i], context);
}

static void check_program(int folder_fd, const char *name, bool searches_path)
{
    int saved_errno = errno;
    struct untraceable program;
    if (tracer_path && untraceable_examine(folder_fd, name, searches_path, &program)) {
        settings_make_folder();
        untraceable_note(&program, settings()->folder);
    }
    errno = saved_errno;
}

EXPORT int execve(const char *path, strings argv, strings envp)
{
    KEEP_TRACED(envp);
    check_program(AT_FDCWD, path, false);
    return real.execve(path, argv, envp);
}

EXPORT int execvpe(const char *file, strings argv, strings envp)
{
    KEEP_TRACED(envp);
    check_program(AT_FDCWD, file, true);
    return real.execvpe(file, argv, envp);
}

EXPORT int fexecve(int fd, strings argv, strings envp)
{
    KEEP_TRACED(envp);
    check_program(fd, "", false);
    return real.fexecve(fd, argv, envp);
}

EXPORT int execveat(int fd, const char *path, strings argv, strings envp, int flags)
{
    KEEP_TRACED(envp);
    check_program(fd, path, false);
    return real.execveat(fd, path, argv, envp, flags);
}

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *file_actions,
                       const posix_spawnattr_t *attrp, strings argv, strings envp)
{
    KEEP_TRACED(envp);
    check_program(AT_FDCWD, path, false);
    return real.posix_spawn(pid, path, file_actions, attrp, argv, envp);
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *file_actions,
                        const posix_spawnattr_t *attrp, strings argv, strings envp)
{
    KEEP_TRACED(envp);
    check_program(AT_FDCWD, file, true);
    return real.posix_spawnp(pid, file, file_actions, attrp, argv, envp);
}

/* The C library's own versions of the rest reach the kernel without passing through the hooks above. */

EXPORT int execv(const char *path, strings argv)
{
    return execve(path, argv, environ);
}

EXPORT int execvp(const char *file, strings argv)
{
    return execvpe(file, argv, environ);
}

static int exec_list(typeof(execve) *exec, const char *path, const char *first, va_list rest, bool has_environment)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char *argv[count + 1];
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    return exec(path, argv, has_environment ? va_arg(rest, char *const *) : environ);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `path` is a name to declare
#define DEFINE_EXEC_LIST(name, path, exec, has_environment)              \
    EXPORT int name(const char *path, const char *arg, ...)              \
    {                                                                    \
        va_list rest;                                                    \
        va_start(rest, arg);                                             \
        int outcome = exec_list(exec, path, arg, rest, has_environment); \
        va_end(rest);                                                    \
        return outcome;                                                  \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_EXEC_LIST(execl, path, execve, false)
DEFINE_EXEC_LIST(execle, path, execve, true)
DEFINE_EXEC_LIST(execlp, file, execvpe, false)
