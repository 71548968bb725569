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
    int failure = spawn(child, command, environment, &original, signal(SIGCHLD, SIG_DFL));
    if (failure)
        g_set_error(error, STRIDESCOPE_ERROR, failure == ENOENT ? ERROR_NOT_FOUND : ERROR_CANNOT_RUN,
                    "cannot run %s: %s", command[0], g_strerror(failure));
    /* Neither a closed pipe nor a limit on file size may end us before the reports are written. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    raise_descriptor_limit();
    return !failure;
}

/* The terminal signals its whole foreground group, but tells only the session's leader that it has hung up. */
static bool has_it_already(const struct child *child, const struct signalfd_siginfo *info)
{
    bool is_for_group =
        info->ssi_signo == SIGINT || info->ssi_signo == SIGQUIT || (info->ssi_signo == SIGHUP && getsid(0) != getpid());
    return (GPid)info->ssi_pid == child->pid ||
           (info->ssi_code == SI_KERNEL && is_for_group && getpgid(child->pid) == getpgrp());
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
        child->ended_at = g_get_monotonic_time();
        child->status = WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
    }
}
