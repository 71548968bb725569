/* Ways to start another process. */
#include "scene.h"

#include <sched.h>
#include <spawn.h>
#include <sys/mount.h>

static void replace_self(void)
{
    char *argv[] = {self, "hazard", NULL}, *empty[] = {NULL};
    if (detail_is("execve"))
        execve(self, argv, empty);
    if (detail_is("execvpe"))
        execvpe(self, argv, (char *[]){"LD_PRELOAD=", "STRIDESCOPE_LIVE=", "STRIDESCOPE_TRACE=", NULL});
    if (detail_is("execle"))
        execle(self, self, "hazard", NULL, empty);
    if (detail_is("execl"))
        execl(self, self, "hazard", NULL);
    if (detail_is("execlp"))
        execlp(self, self, "hazard", NULL);
    if (detail_is("execv"))
        execv(self, argv);
    if (detail_is("execvp"))
        execvp(self, argv);
    if (detail_is("fexecve"))
        fexecve(open(self, O_RDONLY), argv, empty);
    if (detail_is("execveat"))
        execveat(AT_FDCWD, self, argv, empty, 0);
    abort();
}

static void start_by_shell(void)
{
    char command[4096], line[64];
    snprintf(command, sizeof command, "'%s' hazard >/dev/null; echo \"it's $0\"; exit 7", self);
    if (detail_is("system")) {
        assert(system(NULL) && WEXITSTATUS(system(command)) == 7);
        return;
    }
    FILE *output = popen(command, "r");
    assert(strcmp(fgets(line, sizeof line, output), "it's sh\n") == 0 && WEXITSTATUS(pclose(output)) == 7);
}

/* One hazard before, one in the child, and one after unless this process is replaced. */
SCENE(start_without_environment)
{
    hazard();
    clearenv();
    char *argv[] = {self, "hazard", NULL};
    pid_t child;
    if (detail_is("system") || detail_is("popen")) {
        start_by_shell();
    } else if (strstr(detail, "posix_spawn")) {
        assert((detail_is("posix_spawn") ? posix_spawn : posix_spawnp)(&child, self, NULL, NULL, argv, NULL) == 0);
        join_child(child);
    } else if (detail_is("vfork")) {
        if ((child = vfork()) == 0)
            _exit(execv(self, argv));
        join_child(child);
    } else {
        in_child(replace_self);
    }
    assert(!environ);
    hazard();
}

static void *replace_self_from_thread(void *unused)
{
    replace_self();
    return unused;
}

SCENE(exec_from_thread)
{
    hazard();
    pthread_join(start_thread(replace_self_from_thread), NULL);
}

SCENE(failed_exec)
{
    assert(execlp("no such program", "x", NULL) == -1 && errno == ENOENT);
    assert(execl("/dev/null", "x", NULL) == -1 && errno == EACCES);
    work(1);
}

SCENE(many_processes)
{
    enum { AT_ONCE = 16 };
    hazard();
    for (int started = 1; started < atoi(detail); started++) {
        if (fork() == 0) {
            hazard();
            _exit(0);
        }
        if (started > AT_ONCE)
            wait(NULL);
    }
    while (wait(NULL) > 0)
        continue;
}

/* The daemon meets its first tensor after the command has ended, and lives until the file `detail` is gone. */
SCENE(daemon)
{
    work(1);
    assert(daemon(1, 0) == 0);
    usleep(300 * 1000);
    hazard();
    for (int naps = 0; naps < 6000 && access(detail, F_OK) == 0; naps++)
        usleep(10 * 1000);
    work(SEVERAL_RINGS);
    close(creat("daemon-finished", 0600));
}

/* What a sandbox does to /tmp. */
static void hazard_behind_a_mount(void)
{
    assert(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && mount("none", getenv("TMPDIR"), "tmpfs", 0, NULL) == 0);
    hazard();
}

SCENE(sandbox)
{
    work(1);
    in_child(hazard_behind_a_mount);
}
