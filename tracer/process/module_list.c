#include "tracer/process/module_list.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "trace/format.h"
#include "tracer/process/settings.h"

/* Distributions link their BLAS dynamically, so a shell and its tools write nothing. */
static bool is_of_distribution(const char *path)
{
    static const char *const folders[] = {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/bin/", "/usr/sbin/"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (strncmp(path, folders[i], strlen(folders[i])) == 0)
            return true;
    return false;
}

static int open_list(void)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" MODULES_FILE, settings()->folder);
    int flags = O_WRONLY | O_APPEND | O_CLOEXEC | (settings()->live ? 0 : O_CREAT), fd = open(path, flags, 0600);
    if (fd >= 0 || errno != ENOENT || settings()->live)
        return fd;
    settings_make_folder();
    return open(path, flags, 0600);
}

static void append(const char *path)
{
    /* A write beyond a limit on file size would end the program. */
    struct rlimit limit;
    if (is_of_distribution(path) || getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur != RLIM_INFINITY)
        return;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int fd = open_list();
    if (fd >= 0) {
        (void)!write(fd, path, strlen(path) + 1);
        close(fd);
    }
    pthread_setcancelstate(cancel_state, NULL);
}

void module_list_add(const struct dl_phdr_info *module)
{
    const char *name = module->dlpi_name;
    static char path[PATH_MAX];
    ssize_t length = *name ? 0 : readlink("/proc/self/exe", path, sizeof path - 1);
    path[length > 0 ? length : 0] = '\0';
    if (*name == '/')
        append(name);
    else if (length > 0 || (strchr(name, '/') && realpath(name, path)))
        append(path);
}
