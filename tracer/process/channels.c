#include "tracer/process/channels.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "tracer/process/threads.h"
#include "tracer/record/definitions.h"

enum { SLOTS = 1 << 10 };

/* Both tables forget on a collision. That only adds order, which can hide a race but never invent one. */
static uint64_t written[SLOTS]; /* channels; the address of a slot is their sync object */
static struct socket {
    uint64_t file, sends_to, receives_from;
} sockets[SLOTS];

/* Every write releases the first. One whose channel was not looked up releases the second, which every read acquires.
 */
static const char outside, unknown;

/* A look-up costs as much as a short read or write, so a flood of them gets only so many in each tick of the clock. */
static bool may_look_up(void)
{
    enum { LOOKUPS_PER_TICK = 256 };
    static long tick, lookups;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    lookups = now.tv_nsec == tick ? lookups + 1 : 0;
    tick = now.tv_nsec;
    return lookups < LOOKUPS_PER_TICK;
}

/* The C library's fstat() goes through a slower call that takes a path. */
static uint64_t file_id(int fd, mode_t *mode)
{
    struct stat status = {0};
    bool is_open = fd >= 0 && syscall(SYS_fstat, fd, &status) == 0;
    *mode = status.st_mode;
    return is_open ? id_mix(id_mix(0, status.st_dev + 1), status.st_ino) : 0;
}

/* Ports alone tell the connections within one process apart well enough. Any other socket has no channel. */
static struct socket look_at_socket(int fd, uint64_t file)
{
    struct sockaddr_in own = {0}, peer = {0};
    if (getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) ||
        (peer.sin_family != AF_INET && peer.sin_family != AF_INET6) ||
        getsockname(fd, (struct sockaddr *)&own, &(socklen_t){sizeof own}))
        return (struct socket){file};
    return (struct socket){file, id_mix(id_mix(0, own.sin_port), peer.sin_port),
                           id_mix(id_mix(0, peer.sin_port), own.sin_port)};
}

/* If one end of a pair were forgotten alone, the other would no longer see what is sent to it. */
static struct socket *replace_socket(struct socket socket)
{
    struct socket *slot = &sockets[socket.file % SLOTS], *peer = &sockets[slot->sends_to % SLOTS];
    if (slot->sends_to && peer->file == slot->sends_to)
        *peer = (struct socket){0};
    *slot = socket;
    return slot;
}

/* The same number for the write and for the read that gets its bytes; or 0. */
static uint64_t channel_id(int fd, bool sends)
{
    int saved_errno = errno;
    mode_t mode;
    uint64_t id = file_id(fd, &mode);
    if (S_ISSOCK(mode)) {
        const struct socket *socket = &sockets[id % SLOTS];
        if (socket->file != id)
            socket = replace_socket(look_at_socket(fd, id));
        id = sends ? socket->sends_to : socket->receives_from;
    }
    errno = saved_errno;
    return S_ISCHR(mode) ? 0 : id;
}

void channel_send(int fd)
{
    threads_release(&outside);
    if (!may_look_up()) {
        threads_release(&unknown);
        return;
    }
    uint64_t id = channel_id(fd, true);
    if (!id)
        return;
    threads_release(&written[id % SLOTS]);
    written[id % SLOTS] = id;
}

void channel_receive(int fd)
{
    if (!threads_are_ordered())
        return;
    uint64_t id = may_look_up() ? channel_id(fd, false) : 0;
    threads_acquire(&unknown);
    threads_acquire(id && written[id % SLOTS] == id ? (const void *)&written[id % SLOTS] : &outside);
}

void channel_connect(int one, int other)
{
    mode_t mode;
    uint64_t a = file_id(one, &mode), b = file_id(other, &mode);
    if (a % SLOTS == b % SLOTS)
        return;
    replace_socket((struct socket){a, b, a});
    replace_socket((struct socket){b, a, b});
}

void channels_after_fork(void)
{
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (written[slot])
            written[slot] = 0;
}
