#include "cli/session/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/status.h"
#include "trace/error.h"

enum { SIGNAL_STATUS = 128 };

static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

/* Each traced process takes one of our descriptors. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* Returns 0, or the errno of the exec. GLib's spawning would reset dispositions that the command should inherit. */
static int spawn(struct child *child, char **command, char **environment, const sigset_t *mask, sighandler_t on_child)
{
    int channel[2], failure = 0;
    if (pipe2(channel, O_CLOEXEC))
        return errno;
    child->pid = fork();
    if (child->pid == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvpe(command[0], command, environment);
        failure = errno;
        _exit(write(channel[1], &failure, sizeof failure) < 0 ? STATUS_CANNOT_RUN : STATUS_NOT_FOUND);
    }
    if (child->pid < 0)
        failure = errno;
    close(channel[1]);
    if (read(channel[0], &failure, sizeof failure) > 0)
        waitpid(child->pid, NULL, 0);
    close(channel[0]);
    return failure;
}

bool child_start(struct child *child, char **command, char **environment, GError **error)
{
    sigset_t taken, original;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
        sigaddset(&taken, passed_on[i]);
    sigprocmask(SIG_BLOCK, &taken, &original);
    *child = (struct child){.signal_fd = signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC)};

    /* With SIGCHLD ignored there would be no status to collect. */
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    witness_start(&child->witness);
    int failure = spawn(child, command, environment, &original, on_child);
    if (failure)
        witness_stop(&child->witness);
    if (failure)
        g_set_error(error, STRIDESCOPE_ERROR, failure == ENOENT ? ERROR_NOT_FOUND : ERROR_CANNOT_RUN,
                    "cannot run %s: %s", command[0], g_strerror(failure));
    /* Neither a closed pipe nor a limit on file size may end us before the reports are written. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    raise_descriptor_limit();
    return !failure;
}

/* The command may also have signalled us itself, as a wrapper does that passes signals up. */
static bool has_it_already(struct child *child, const struct signalfd_siginfo *info)
{
    bool was_for_group = witness_has_seen(&child->witness, (int)info->ssi_signo);
    return (GPid)info->ssi_pid == child->pid || (was_for_group && getpgid(child->pid) == getpgrp());
}

void child_poll(struct child *child)
{
    struct signalfd_siginfo info;
    while (read(child->signal_fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCHLD)
            continue;
        child->is_interrupted |= child->has_ended;
        if (!child->has_ended && !has_it_already(child, &info))
            kill(child->pid, (int)info.ssi_signo);
    }
    int status;
    /* Orphans are ours to bury too: see orphans.h. */
    for (GPid pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid != child->pid || child->has_ended)
            continue;
        child->has_ended = true;
        witness_stop(&child->witness);
        child->ended_at = g_get_monotonic_time();
        child->status = WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
    }
}
