#include "tracer/process/channels.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/stat.h>

#include "tracer/process/threads.h"
#include "tracer/record/definitions.h"

enum { SLOTS = 1 << 10 };

/* Both tables forget on a collision. That only adds order, which can hide a race but never invent one. */
static _Atomic uint64_t written[SLOTS]; /* channels; the address of a slot is their sync object */
static struct {
    _Atomic uint64_t socket, peer;
} pairs[SLOTS];

static const char outside;

static uint64_t file_id(const struct stat *status)
{
    return id_mix(id_mix(0, status->st_dev + 1), status->st_ino);
}

/* Ports alone tell the connections within one process apart well enough. 0 if there is no connection. */
static uint64_t connection_id(int fd, bool sends)
{
    struct sockaddr_in own = {0}, peer = {0};
    if (getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) ||
        (peer.sin_family != AF_INET && peer.sin_family != AF_INET6) ||
        getsockname(fd, (struct sockaddr *)&own, &(socklen_t){sizeof own}))
        return 0;
    return id_mix(id_mix(0, sends ? own.sin_port : peer.sin_port), sends ? peer.sin_port : own.sin_port);
}

/* The same number for the write and for the read that gets its bytes; or 0. */
static uint64_t channel_id(int fd, bool sends)
{
    int saved_errno = errno;
    struct stat status;
    uint64_t id = fd < 0 || fstat(fd, &status) ? 0 : file_id(&status);
    if (id && S_ISSOCK(status.st_mode)) {
        uint64_t peer = pairs[id % SLOTS].peer;
        if (pairs[id % SLOTS].socket != id || pairs[peer % SLOTS].socket != peer)
            id = connection_id(fd, sends);
        else if (sends)
            id = peer;
    } else if (id && S_ISCHR(status.st_mode)) {
        id = 0;
    }
    errno = saved_errno;
    return id;
}

void channel_send(int fd)
{
    uint64_t id = channel_id(fd, true);
    threads_release(&outside);
    if (!id)
        return;
    threads_release((const void *)&written[id % SLOTS]);
    written[id % SLOTS] = id;
}

void channel_receive(int fd)
{
    if (!threads_are_ordered())
        return;
    uint64_t id = channel_id(fd, false);
    threads_acquire(id && written[id % SLOTS] == id ? (const void *)&written[id % SLOTS] : &outside);
}

void channel_connect(int one, int other)
{
    struct stat ends[2];
    if (fstat(one, &ends[0]) || fstat(other, &ends[1]))
        return;
    for (int end = 0; end < 2; end++) {
        uint64_t id = file_id(&ends[end]);
        pairs[id % SLOTS].socket = id;
        pairs[id % SLOTS].peer = file_id(&ends[!end]);
    }
}

void channels_after_fork(void)
{
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (written[slot])
            written[slot] = 0;
}
