#include "tracer/hook/program_symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/hook/modules.h"

struct file {
    const char *bytes;
    size_t size;
};

static const void *part_of(struct file file, uint64_t offset, uint64_t bytes)
{
    return offset <= file.size && bytes <= file.size - offset ? file.bytes + offset : NULL;
}

static const ElfW(Sym) *
    find_in_table(struct file file, const ElfW(Shdr) * table, const ElfW(Shdr) * names, const char *name)
{
    const ElfW(Sym) *symbols = part_of(file, table->sh_offset, table->sh_size);
    const char *strings = part_of(file, names->sh_offset, names->sh_size);
    size_t length = strlen(name) + 1;
    for (size_t i = 0; symbols && strings && i < table->sh_size / sizeof *symbols; i++)
        if (ELF64_ST_TYPE(symbols[i].st_info) == STT_OBJECT && symbols[i].st_shndx != SHN_UNDEF &&
            symbols[i].st_name + length <= names->sh_size && memcmp(strings + symbols[i].st_name, name, length) == 0)
            return &symbols[i];
    return NULL;
}

static void *find_in_file(struct file file, const char *name, size_t *bytes)
{
    const ElfW(Ehdr) *header = part_of(file, 0, sizeof *header);
    const ElfW(Shdr) *sections = header ? part_of(file, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
    struct dl_phdr_info program;
    /* The file is not the program if the loader was started with the program as its argument. */
    if (!sections || !find_module_at((void *)getauxval(AT_ENTRY), &program) ||
        program.dlpi_addr + header->e_entry != getauxval(AT_ENTRY))
        return NULL;
    for (const ElfW(Shdr) *section = sections; section < sections + header->e_shnum; section++) {
        const ElfW(Sym) *symbol = section->sh_type == SHT_SYMTAB && section->sh_link < header->e_shnum
                                      ? find_in_table(file, section, &sections[section->sh_link], name)
                                      : NULL;
        if (symbol) {
            *bytes = symbol->st_size;
            return (void *)(program.dlpi_addr + symbol->st_value);
        }
    }
    return NULL;
}

static void *find_in_program(const char *name, size_t *bytes)
{
    int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct stat status;
    void *mapped = fstat(fd, &status) ? MAP_FAILED : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (mapped == MAP_FAILED)
        return NULL;
    void *address = find_in_file((struct file){mapped, (size_t)status.st_size}, name, bytes);
    munmap(mapped, (size_t)status.st_size);
    return address;
}

static void *find_in_libraries(const char *name, size_t *bytes)
{
    void *address = find_symbol(name);
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    if (address && dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol)
        *bytes = symbol->st_size;
    return address;
}

void *program_symbol(const char *name, size_t *bytes)
{
    int saved_errno = errno;
    size_t found_bytes = 0;
    void *address = find_in_program(name, &found_bytes) ?: find_in_libraries(name, &found_bytes);
    if (bytes)
        *bytes = found_bytes;
    errno = saved_errno;
    return address;
}
