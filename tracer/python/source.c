#include "tracer/python/source.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/record/definitions.h"

enum { REMEMBERED_FILES = 1 << 10 };

/* Threads write these without a lock, so `check` is the key mixed with the hash that belongs to it. */
static struct {
    _Atomic uint64_t check, hash;
} remembered[REMEMBERED_FILES];

static uint64_t hash_file(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    XXH3_state_t state;
    XXH3_64bits_reset(&state);
    char block[8192];
    ssize_t length;
    while ((length = read(fd, block, sizeof block)) > 0)
        XXH3_64bits_update(&state, block, (size_t)length);
    close(fd);
    return length < 0 ? 0 : XXH3_64bits_digest(&state);
}

uint64_t identify_source(char path[PATH_MAX])
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return 0;
    char absolute[PATH_MAX];
    if (path[0] != '/' && realpath(path, absolute))
        memcpy(path, absolute, PATH_MAX);

    uint64_t key = id_mix(id_mix(id_mix(status.st_dev, status.st_ino), (uint64_t)status.st_mtim.tv_sec),
                          (uint64_t)status.st_mtim.tv_nsec + (uint64_t)status.st_size);
    typeof(&remembered[0]) entry = &remembered[key % REMEMBERED_FILES];
    uint64_t hash = entry->hash;
    if (entry->check != id_mix(key, hash)) {
        entry->hash = hash = hash_file(path);
        entry->check = id_mix(key, hash);
    }
    return hash;
}
