#include "trace/file.h"

#include <errno.h>
#include <sys/file.h>

const char *trace_header_problem(const struct trace_header *header)
{
    const struct trace_identity *identity = &header->identity;
    if (memcmp(identity->magic, TRACE_MAGIC, sizeof identity->magic) != 0)
        return "it is not a stridescope trace";
    if (identity->version > TRACE_VERSION)
        return "it was written by a later stridescope, or its header is damaged";
    return header->identity_check == XXH3_64bits(identity, sizeof *identity) ? NULL : "its header is damaged";
}

bool file_is_locked(int fd)
{
    bool is_locked = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    flock(fd, LOCK_UN);
    return is_locked;
}
