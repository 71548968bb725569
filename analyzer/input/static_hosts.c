#include "analyzer/input/static_hosts.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/source/project.h"
#include "analyzer/symbols/units.h"
#include "trace/archive.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NOT_TRACED "which stridescope does not trace"
#define LINK_SHARED "Link it as a shared library, at least for this check."

/* Of a larger table or section, only this much is read. */
enum { MOST_SYMBOLS = 1 << 19, MOST_TEXT_BYTES = 8 << 20 };
/* A function no longer than this only passes the call on, as those do that rename a shared BLAS for SciPy. */
enum { JUMP_BYTES = 16 };
enum { LIST_STEP_BYTES = 1 << 20 };

static const struct host_marks {
    const char *name;
    const char *const *functions; /* patterns; a static link takes in only what the program calls */
    const char *const *messages;  /* what is left to go by in a stripped file */
    const char *const *libraries; /* patterns for the shared libraries that are meant to hold it */
    bool is_internal;             /* in an installed package it is one more of that package's own loops */
    /* A common library is in many dependencies, so it counts only in the program itself and the project's libraries. */
    bool is_common;
    const char *header;        /* part of a header's path, which debug information has even if all was inlined */
    const char *marker;        /* a string in each file that was built with our header for it */
    const char *what, *advice; /* if it is not merely linked statically */
    const char *hooked_header, *our_header; /* a compilation unit that has the first must have the second */
} marks[] = {
    {"BLAS or LAPACK",
     LIST("cblas_[sdczi]*", "LAPACKE_[sdcz]*", "[sdcz]axpy_", "[sdcz]copy_", "[sdcz]scal_", "[sdcz]swap_", "[sd]rot_",
          "[sdcz][gsht][eybrp][ms][mv]_", "[sdcz]ger_", "[sdcz]syr[k_]*", "[sdcz]??trf_", "mkl_blas_*"),
     LIST(" ** On entry to ", "Parameter %d to routine %s", "OpenBLAS : Program", "Intel oneMKL ERROR"),
     LIST("*blas*", "*lapack*", "libmkl*", "libblis*", "lib?atlas*", "libatlas*", "libflame*", "libtmglib*"), true},
    {"ggml", LIST("ggml_init", "ggml_graph_compute"), LIST("not enough space in the context's memory pool"),
     LIST("libggml*")},
    {"libtorch", LIST("_ZN2at4_ops5copy_4callE*"), LIST("aten::_has_compatible_shallow_copy_type"), LIST("libtorch*"),
     .is_common = true},
    {"OpenCV", LIST("_ZN2cv3Mat6createEiPKii"), LIST("General configuration for OpenCV"), LIST("libopencv_*"),
     .is_common = true},
    {"Eigen", LIST("_ZN5Eigen*", "_ZNK5Eigen*"), LIST("Eigen/src/Core/", "N5Eigen"), .is_common = true,
     "Eigen/src/Core", "stridescope_eigen_v", "and it was built without stridescope's header",
     "Compile every file with `-include stridescope/eigen.h`, as C++17 or later.", "Eigen/src/Core/AssignEvaluator.h",
     "stridescope/eigen/"},
    {"Armadillo", LIST("_ZN4arma*", "_ZNK4arma*"), LIST("Mat::init(): "), LIST("libarmadillo*"), .is_common = true,
     "armadillo_bits", .what = NOT_TRACED,
     "Armadillo guards against aliasing, except for matrices over memory of your own. Check those, then accept this "
     "entry."},
    {"xtensor", LIST("_ZN2xt*", "_ZNK2xt*"), LIST("N2xt15broadcast_error"), .is_common = true, "include/xtensor",
     .what = NOT_TRACED, "Check each `xt::noalias` and `xt::adapt` by hand, then accept this entry."},
    {"FFTW", LIST("fftw_execute*", "fftw[flq]_execute*"), LIST("fftw: %s:%d: assertion failed"),
     LIST("libfftw*", "libmkl*"), .is_common = true, .what = NOT_TRACED,
     "Check by hand that each plan's input and output are the same array or share no byte, then accept this entry."},
};

/* What these bring along serves operations that are checked as a whole. */
static const char *const *const parts_of_hosts =
    LIST("*/libtorch*", "*-packages/torch/*", "*-packages/nvidia/*", "*-packages/triton/*", "*-packages/numpy/*");

struct static_hosts {
    struct analysis *analysis;
    FILE *list; /* may be NULL */
    char *kept_list;
    off_t position;
    GHashTable *examined;
};

struct static_hosts *static_hosts_create(struct analysis *analysis, const char *folder, bool is_live,
                                         const char *keep_folder)
{
    g_autofree char *path = g_build_filename(folder, MODULES_FILE, NULL);
    bool can_open = is_live || g_file_test(path, G_FILE_TEST_IS_REGULAR);
    struct static_hosts *hosts = g_new(struct static_hosts, 1);
    *hosts = (struct static_hosts){analysis, can_open ? fopen(path, is_live ? "w+e" : "re") : NULL,
                                   keep_folder ? g_build_filename(keep_folder, MODULES_FILE, NULL) : NULL,
                                   .examined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (hosts->list && is_live)
        fchmod(fileno(hosts->list), 0600);
    if (hosts->kept_list)
        unlink(hosts->kept_list);
    elf_version(EV_CURRENT);
    return hosts;
}

void static_hosts_destroy(struct static_hosts *hosts)
{
    g_hash_table_destroy(hosts->examined);
    if (hosts->list)
        fclose(hosts->list);
    g_free(hosts->kept_list);
    g_free(hosts);
}

/* fnmatch() is slow to say no, and a library has very many names. */
static bool may_match(const char *pattern, const char *text)
{
    if (*pattern == '[')
        return memchr(pattern, *text, strcspn(pattern, "]"));
    for (; *pattern && !strchr("*?[", *pattern); pattern++, text++)
        if (*pattern != *text)
            return false;
    return true;
}

static bool matches(const char *const *patterns, const char *text)
{
    if (!patterns)
        return false;
    while (*patterns && !(may_match(*patterns, text) && fnmatch(*patterns, text, 0) == 0))
        patterns++;
    return *patterns;
}

static Elf_Data *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    for (Elf_Scn *section = NULL; !elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && g_strcmp0(elf_strptr(elf, names, header->sh_name), name) == 0)
            return header->sh_type == SHT_NOBITS ? NULL : elf_rawdata(section, NULL);
    return NULL;
}

/* The name of one of the host's functions that the table defines, or NULL. */
static const char *find_function(Elf *elf, const char *table, const struct host_marks *host)
{
    GElf_Shdr header;
    Elf_Data *data = find_section(elf, table, &header);
    for (size_t i = 0; data && i < MIN(data->d_size / sizeof(Elf64_Sym), MOST_SYMBOLS); i++) {
        Elf64_Sym symbol;
        memcpy(&symbol, (const char *)data->d_buf + i * sizeof symbol, sizeof symbol);
        bool is_defined =
            symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > JUMP_BYTES;
        const char *name = is_defined ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
        if (name && matches(host->functions, name))
            return name;
    }
    return NULL;
}

static bool section_contains(Elf *elf, const char *section, const char *text, size_t length)
{
    GElf_Shdr header;
    Elf_Data *data = find_section(elf, section, &header);
    return data && memmem(data->d_buf, MIN(data->d_size, MOST_TEXT_BYTES), text, length);
}

static bool names_header(Elf *elf, const char *header)
{
    return section_contains(elf, ".debug_line_str", header, strlen(header)) ||
           section_contains(elf, ".debug_line", header, strlen(header));
}

static bool holds_host(Elf *elf, const struct host_marks *host)
{
    GElf_Shdr header;
    if (host->header && names_header(elf, host->header))
        return true;
    if (find_section(elf, ".symtab", &header) && !host->header)
        return find_function(elf, ".symtab", host);
    /* A library for GPUs words its complaints as BLAS does, and its calls would not be checked anyway. */
    bool is_for_gpu = !host->is_common && find_section(elf, ".nv_fatbin", &header);
    for (const char *const *message = host->messages; !is_for_gpu && *message; message++)
        if (section_contains(elf, ".rodata", *message, strlen(*message)))
            return true;
    return find_function(elf, ".symtab", host) || find_function(elf, ".dynsym", host);
}

static bool reports_host(Elf *elf, const struct host_marks *host)
{
    return host->marker && section_contains(elf, ".rodata", host->marker, strlen(host->marker));
}

/* A traced program may run stridescope, which holds every host's messages because it holds the table above. */
static bool is_stridescope(Elf *elf)
{
    return section_contains(elf, ".rodata", LINK_SHARED, strlen(LINK_SHARED));
}

static bool is_program(Elf *elf)
{
    GElf_Ehdr file;
    GElf_Shdr header;
    return (gelf_getehdr(elf, &file) && file.e_type == ET_EXEC) || find_section(elf, ".interp", &header);
}

/* `part` is the module at `path`, or one of its source files. */
static void report(struct static_hosts *hosts, const char *path, const char *part, const struct host_marks *host)
{
    const char *file = project_file_name(hosts->analysis->project, part);
    g_autofree char *message =
        host->what
            ? g_strdup_printf("%s uses %s, %s", file, host->name, host->what)
            : g_strdup_printf("%s is linked statically into %s, where its calls cannot be seen", host->name, file);
    struct blind_spot spot = {host->what ? "untraced" : "static", message, host->advice ?: LINK_SHARED};
    analysis_add_unchecked(hosts->analysis, sites_site(hosts->analysis->sites, NULL, 0), &spot);
    FILE *kept = hosts->kept_list ? trace_open_private(hosts->kept_list, O_APPEND) : NULL;
    if (kept) {
        fwrite(path, 1, strlen(path) + 1, kept);
        fclose(kept);
    }
}

static void report_units(struct static_hosts *hosts, const char *path, Elf *elf, const struct host_marks *host)
{
    g_autoptr(GPtrArray) sources = units_that_lack(elf, host->hooked_header, host->our_header);
    for (guint i = 0; i < sources->len; i++)
        report(hosts, path, sources->pdata[i], host);
}

void static_hosts_examine(struct static_hosts *hosts, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real || !g_hash_table_add(hosts->examined, g_strdup(real)) || matches(parts_of_hosts, real))
        return;
    int fd = open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const char *file = strrchr(real, '/') + 1;
    bool is_own = project_owns(hosts->analysis->project, real);
    bool is_in_project = *project_file_name(hosts->analysis->project, real) != '/';
    for (size_t i = 0; elf && gelf_getclass(elf) == ELFCLASS64 && i < G_N_ELEMENTS(marks); i++) {
        const struct host_marks *host = &marks[i];
        bool counts = host->is_common ? is_own && (is_in_project || is_program(elf)) : is_own || !host->is_internal;
        if (!counts || (strstr(file, ".so") && matches(host->libraries, file)) || !holds_host(elf, host))
            continue;
        if (is_stridescope(elf))
            break;
        if (reports_host(elf, host))
            report_units(hosts, real, elf, host);
        else
            report(hosts, real, real, host);
    }
    elf_end(elf);
    if (fd >= 0)
        close(fd);
}

void static_hosts_update(struct static_hosts *hosts)
{
    off_t start = hosts->position;
    if (!hosts->list || fseeko(hosts->list, start, SEEK_SET))
        return;
    g_autofree char *path = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getdelim(&path, &capacity, '\0', hosts->list)) > 0 && !path[length - 1];) {
        hosts->position += length;
        static_hosts_examine(hosts, path);
    }
    /* A live list gives its space back, however many processes there are. A stored one is open only for reading. */
    if (hosts->position / LIST_STEP_BYTES > start / LIST_STEP_BYTES)
        fallocate(fileno(hosts->list), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, hosts->position);
}
