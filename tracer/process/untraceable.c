#include "tracer/process/untraceable.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "trace/format.h"
#include "tracer/arch/arch.h"

static bool can_run(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0;
}

static bool locate(int folder_fd, const char *name, bool searches_path, char path[PATH_MAX], struct stat *status)
{
    if (!searches_path || strchr(name, '/')) {
        if (folder_fd == AT_FDCWD || *name == '/')
            snprintf(path, PATH_MAX, "%s", name);
        else
            snprintf(path, PATH_MAX, "/proc/self/fd/%d%s%s", folder_fd, *name ? "/" : "", name);
        return can_run(path, status);
    }
    for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (can_run(path, status))
            return true;
        folder += length;
        if (!*folder)
            return false;
    }
}

static bool gains_privileges(const char *path, const struct stat *status)
{
    uid_t user = status->st_mode & S_ISUID ? status->st_uid : geteuid();
    gid_t group = status->st_mode & S_ISGID ? status->st_gid : getegid();
    return user != getuid() || group != getgid() || (user && getxattr(path, "security.capability", NULL, 0) > 0);
}

/* A file that is no ELF program is a script, whose interpreter is taken to be an ordinary one. */
static bool lacks_our_loader(int fd, unsigned *flags)
{
    Elf64_Ehdr header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    if (header.e_machine != ELF_MACHINE || header.e_ident[EI_CLASS] != ELFCLASS64) {
        *flags |= UNTRACED_FOREIGN;
        return true;
    }
    Elf64_Phdr segment;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (pread(fd, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) == sizeof segment &&
            segment.p_type == PT_INTERP)
            return false;
    return true;
}

/* The loader itself obeys LD_PRELOAD, and Python runs ldconfig whenever ctypes looks for a library. */
static bool is_part_of_libc(const char *path)
{
    const char *name = basename(path);
    return strcmp(name, "ldconfig") == 0 || strcmp(name, "ldconfig.real") == 0 || strcmp(name, "ld.so") == 0 ||
           strncmp(name, "ld-linux", strlen("ld-linux")) == 0;
}

/* By the names that using a host leaves in a file. Launchers such as uv are often static, and have none. */
static bool has_host(int fd, size_t bytes)
{
    static const char *const signs[] = {"stridescope_tracer_v1", "libstridescope.so", "libtorch", "GGML_ASSERT",
                                        "GEMM "};
    void *file = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, fd, 0);
    if (file == MAP_FAILED)
        return false;
    bool found = false;
    for (size_t i = 0; i < sizeof signs / sizeof *signs && !found; i++)
        found = memmem(file, bytes, signs[i], strlen(signs[i]));
    munmap(file, bytes);
    return found;
}

bool untraceable_examine(int folder_fd, const char *name, bool searches_path, struct untraceable *ret)
{
    struct stat status;
    if (!locate(folder_fd, name, searches_path, ret->path, &status) || is_part_of_libc(ret->path))
        return false;
    ret->flags = gains_privileges(ret->path, &status) ? UNTRACED_PRIVILEGED : 0;
    int fd = open(ret->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return ret->flags;
    bool is_untraceable = ret->flags || lacks_our_loader(fd, &ret->flags);
    if (is_untraceable && has_host(fd, (size_t)status.st_size))
        ret->flags |= UNTRACED_HAS_HOST;
    close(fd);
    return is_untraceable;
}

/* One note a program, however often it runs. */
void untraceable_note(const struct untraceable *program, const char *folder)
{
    char path[PATH_MAX], digit = (char)('0' + program->flags);
    size_t length = strlen(program->path);
    snprintf(path, sizeof path, "%s/0-%" PRIu64 UNTRACED_SUFFIX, folder,
             XXH3_64bits_withSeed(program->path, length, program->flags));
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    /* A note that stays empty is read as the worst case. */
    ssize_t written __attribute__((unused)) =
        writev(fd, (struct iovec[]){{&digit, 1}, {(void *)program->path, length}}, 2);
    close(fd);
}
