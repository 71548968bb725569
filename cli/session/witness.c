#include "cli/session/witness.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define TITLE "signal-witness"

/* Job managers signal one process after the other, and `timeout` signals first its child and then the group. */
enum { SPREAD_MICROSECONDS = 50000 };

/* Otherwise a signal for every process named stridescope would look like one for the group. */
static void change_name(void)
{
    prctl(PR_SET_NAME, TITLE);
    FILE *line = fopen("/proc/self/cmdline", "re");
    size_t bytes = 0;
    while (line && getc(line) != EOF)
        bytes++;
    if (!bytes)
        return;
    memset(program_invocation_name, 0, bytes);
    g_strlcpy(program_invocation_name, TITLE, bytes);
    fclose(line);
}

static _Noreturn void serve(int socket)
{
    /* It must not keep our pipes open, nor the lock that says that we are alive. */
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    change_name();
    for (unsigned char number; read(STDIN_FILENO, &number, 1) == 1;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        bool has_seen = sigtimedwait(&wanted, NULL, &(struct timespec){0, SPREAD_MICROSECONDS * 1000L}) == number;
        send(STDIN_FILENO, &has_seen, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(struct signal_witness *witness)
{
    int ends[2];
    *witness = (struct signal_witness){0};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return;
    GPid pid = fork();
    if (pid == 0)
        serve(ends[1]);
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    else
        *witness = (struct signal_witness){pid, ends[0]};
}

void witness_stop(struct signal_witness *witness)
{
    if (!witness->pid)
        return;
    close(witness->socket);
    /* If somebody else has killed it, it may have been buried, and its pid be another's. */
    if (waitpid(witness->pid, NULL, WNOHANG) == 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
    witness->pid = 0;
}

bool witness_has_seen(struct signal_witness *witness, int number)
{
    bool is_repeat =
        witness->seen_at[number] && g_get_monotonic_time() - witness->seen_at[number] < SPREAD_MICROSECONDS;
    bool has_seen = false;
    if (!witness->pid)
        return false;
    /* The group may have been stopped, and only we continued. */
    if (waitpid(witness->pid, NULL, WNOHANG) == 0)
        kill(witness->pid, SIGCONT);
    if (send(witness->socket, &(unsigned char){(unsigned char)number}, 1, MSG_NOSIGNAL) != 1 ||
        read(witness->socket, &has_seen, 1) != 1)
        witness_stop(witness);
    if (has_seen)
        witness->seen_at[number] = g_get_monotonic_time();
    return has_seen || is_repeat;
}
