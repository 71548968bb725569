#include "cli/executable.h"

#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char *elf_obstacle(Elf *elf)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return NULL;
    if (header.e_machine != EM_X86_64 || gelf_getclass(elf) != ELFCLASS64)
        return "it is not an x86-64 program. Build it for x86-64.";
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return NULL;
    return "it is statically linked. Link it without -static; static libraries in it are fine.";
}

static gboolean gains_privileges(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                        (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
                                        (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

const char *executable_obstacle(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    if (!path)
        return NULL;
    if (gains_privileges(path))
        return "it gains privileges when it starts. Run a plain copy of it, or run stridescope as its owner.";
    elf_version(EV_CURRENT);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const char *obstacle = elf_obstacle(elf);
    elf_end(elf);
    close(fd);
    return obstacle;
}
