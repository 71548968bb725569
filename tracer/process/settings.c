#include "tracer/process/settings.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/format.h"

static struct settings current;

static void read_environment(void)
{
    const char *folder = getenv(TRACE_VARIABLE);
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

__attribute__((constructor(101))) static void read_before_the_program_runs(void)
{
    settings();
}
