#include "analyzer/input/stream_file.h"

#include <errno.h>
#include <sys/file.h>

const char *stream_header_problem(const struct stream_header *header)
{
    const struct stream_identity *identity = &header->identity;
    if (memcmp(identity->magic, STREAM_MAGIC, sizeof identity->magic) != 0)
        return "it is not a stridescope trace";
    if (identity->version > STREAM_VERSION)
        return "it was written by a later stridescope, or its header is damaged";
    return header->identity_check == XXH3_64bits(identity, sizeof *identity) ? NULL : "its header is damaged";
}

bool file_is_locked(int fd)
{
    bool is_locked = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    flock(fd, LOCK_UN);
    return is_locked;
}
