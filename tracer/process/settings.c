#include "tracer/process/settings.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/format.h"

static struct settings current;

static void read_environment(void)
{
    const char *debugs = getenv("STRIDESCOPE_DEBUG"), *folder = getenv(TRACE_VARIABLE);
    current.debugs = debugs && *debugs && strcmp(debugs, "0") != 0;
    if (!folder || !*folder) {
        folder = getenv(LIVE_VARIABLE);
        current.live = true;
    }
    if (!folder || !*folder)
        return;

    int saved_errno = errno;
    char base[PATH_MAX] = "";
    bool relative = folder[0] != '/' && getcwd(base, sizeof base);
    int length = snprintf(current.folder, sizeof current.folder, "%s%s%s", base, relative ? "/" : "", folder);
    current.enabled = length < (int)sizeof current.folder;
    /* Children may start in another folder. */
    if (relative && !current.live)
        setenv(TRACE_VARIABLE, current.folder, 1);
    errno = saved_errno;
}

const struct settings *settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return &current;
}

void settings_make_folder(void)
{
    if (settings()->live)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/", settings()->folder);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, slash[1] ? 0777 : 0700);
        *slash = '/';
    }
}

void debug_print(const char *format, ...)
{
    int saved_errno = errno;
    char line[400];
    int length = snprintf(line, sizeof line, "stridescope[%d]: ", getpid());
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - (size_t)length, format, arguments);
    va_end(arguments);
    size_t end = strlen(line);
    line[end] = '\n';
    (void)!write(STDERR_FILENO, line, end + 1);
    errno = saved_errno;
}
