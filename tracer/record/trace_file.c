#include "tracer/record/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "trace/command.h"
#include "tracer/process/settings.h"

/* A growing stream is mapped once, far past its end, so that records never move. */
static const size_t LARGEST_WINDOW = (size_t)1 << 39;
static const uint64_t FIRST_WORDS = 1 << 12, LARGEST_GROWTH_WORDS = 1 << 20;

enum { SECOND = 1000000000, NAP = SECOND / 10 };
static const int64_t LONGEST_STALL = (int64_t)10 * SECOND;

static const char *in_folder(char path[PATH_MAX], const char *name)
{
    snprintf(path, PATH_MAX, "%s/%s", settings()->folder, name);
    return path;
}

enum presence { GONE, PRESENT, UNKNOWN };

static char analyzer_path[PATH_MAX];

static enum presence analyzer_presence(void)
{
    int fd = open(analyzer_path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? GONE : UNKNOWN;
    bool is_locked = flock(fd, LOCK_SH | LOCK_NB) != 0;
    /* A child that is forked just now shares the lock, and would keep it. */
    flock(fd, LOCK_UN);
    close(fd);
    return is_locked ? PRESENT : GONE;
}

static int32_t rank_in_job(void)
{
    static const char *const variables[] = {RANK_VARIABLES};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *text = getenv(variables[i]);
        if (text && *text >= '0' && *text <= '9')
            return (int32_t)strtol(text, NULL, 10);
    }
    return -1;
}

static void read_command(char *command, size_t size)
{
    int fd = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t length = read(fd, command, size - 1);
    close(fd);
    if (length <= 0)
        return;
    /* A process that has set its title may have joined its arguments by spaces. */
    command_cut(command, size, strchr(command, ' ') && access(command, F_OK) ? ' ' : '\0');
}

static void write_identity(struct trace_header *header)
{
    struct trace_identity *identity = &header->identity;
    memcpy(identity->magic, TRACE_MAGIC, sizeof identity->magic);
    identity->version = TRACE_VERSION;
    identity->pid = (uint32_t)getpid();
    identity->parent = (uint32_t)getppid();
    identity->rank = rank_in_job();
    identity->ring_words = settings()->live ? RING_WORDS : 0;
    gethostname(identity->machine, sizeof identity->machine - 1);
    read_command(identity->command, sizeof identity->command);
    header->identity_check = XXH3_64bits(identity, sizeof *identity);
}

/* Blocks are allocated before they are touched: on a full disk, a store through the mapping would be a SIGBUS. */
static int allocate(struct trace_file *file, int fd, uint64_t words)
{
    uint64_t bytes = TRACE_HEADER_BYTES + words * sizeof(uint64_t);
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
        return EFBIG; /* trying would raise SIGXFSZ */
    uint64_t from = file->allocated_words ? TRACE_HEADER_BYTES + file->allocated_words * sizeof(uint64_t) : 0;
    int error;
    do
        error = posix_fallocate(fd, (off_t)from, (off_t)(bytes - from));
    while (error == EINTR);
    if (!error)
        file->allocated_words = words;
    return error;
}

static size_t window_bytes(void)
{
    if (settings()->live)
        return TRACE_HEADER_BYTES + RING_WORDS * sizeof(uint64_t);
    struct rlimit limit;
    bool limited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / 8 < LARGEST_WINDOW;
    return limited ? limit.rlim_cur / 8 : LARGEST_WINDOW;
}

static int map_locked(struct trace_file *file, int fd)
{
    flock(fd, LOCK_EX);
    int error = allocate(file, fd, settings()->live ? RING_WORDS : FIRST_WORDS);
    if (error)
        return error;
    /* Sanitizers and Valgrind leave less address space. */
    for (size_t bytes = window_bytes(); bytes >= RING_WORDS * sizeof(uint64_t); bytes /= 4) {
        void *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (mapping != MAP_FAILED) {
            madvise(mapping, bytes, MADV_DONTDUMP);
            file->header = mapping;
            file->mapped_bytes = bytes;
            return 0;
        }
    }
    return ENOMEM;
}

/* The analyzer must not see the file before it is locked and has its header. */
static int publish(struct trace_file *file, const char *draft)
{
    int fd = open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    int error = map_locked(file, fd);
    close(fd);
    if (!error) {
        write_identity(file->header);
        error = rename(draft, file->path) ? errno : 0;
    }
    if (error)
        unlink(draft);
    return error;
}

static bool send_word_of_loss(void)
{
    struct sockaddr_un address = loss_address(settings()->folder);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return false;
    bool is_known = sendto(fd, "", 1, 0, (const struct sockaddr *)&address, sizeof address) > 0 || errno == EAGAIN;
    close(fd);
    return is_known;
}

/* Under a live analyzer this needs no disk space, and either no descriptor or no access to the folder. */
static void report_loss(const char *stem, int error)
{
    static char path[PATH_MAX + sizeof LOST_SUFFIX];
    if (settings()->live && (chmod(analyzer_path, 0400) == 0 || send_word_of_loss()))
        return;
    snprintf(path, sizeof path, "%s%s", stem, LOST_SUFFIX);
    mkdir(path, 0700);
    dprintf(STDERR_FILENO, "stridescope: process %d is not traced: cannot write in %s: %s\n", getpid(),
            settings()->folder, strerrordesc_np(error));
}

bool trace_file_create(struct trace_file *file)
{
    *file = (struct trace_file){0};
    if (!settings()->enabled)
        return false;
    in_folder(analyzer_path, ANALYZER_FILE);
    if (settings()->live && analyzer_presence() == GONE) {
        /* It may only look so, from a sandbox with a /tmp of its own. */
        send_word_of_loss();
        return false;
    }
    settings_make_folder();

    /* A pid alone is no name: exec keeps it, and other machines may share the folder. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    static char name[64], draft[PATH_MAX];
    snprintf(name, sizeof name, "%ld%09ld-%d", now.tv_sec, now.tv_nsec, getpid());
    in_folder(draft, name);
    stpcpy(stpcpy(file->path, draft), TRACE_SUFFIX);

    int error = publish(file, draft);
    if (error) {
        report_loss(draft, error);
        return false;
    }
    file->halts = settings()->live && access(in_folder(draft, HALT_FILE), F_OK) == 0;
    return true;
}

int trace_file_grow(struct trace_file *file, uint64_t words)
{
    uint64_t written = file->allocated_words;
    if (words <= written)
        return 0;
    words += words < LARGEST_GROWTH_WORDS ? words : LARGEST_GROWTH_WORDS;
    if (TRACE_HEADER_BYTES + words * sizeof(uint64_t) > file->mapped_bytes)
        return EFBIG;
    int fd = open(file->path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error = allocate(file, fd, words);
    close(fd);
    /* The file keeps what was written; the program's resident set need not. */
    madvise(file->header, written * sizeof(uint64_t), MADV_DONTNEED);
    return error;
}

void trace_file_wake_analyzer(const struct trace_file *file)
{
    /* It watches the folder for changes. */
    utimensat(AT_FDCWD, file->path, NULL, 0);
}

static bool is_unfinished(const struct trace_header *header, uint64_t position)
{
    const _Atomic uint64_t *ring = (const void *)((const char *)header + TRACE_HEADER_BYTES);
    return (union record_header){atomic_load(&ring[position % RING_WORDS])}.kind <= RECORD_PENDING;
}

static int64_t nanoseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

/*
 * A slow analyzer is waited for without end. But a signal handler that jumps out of an append leaves a record that the
 * analyzer can never pass. Time in which the whole process was stopped does not count.
 */
bool trace_file_await(const struct trace_file *file, uint64_t position)
{
    static const struct timespec nap = {.tv_nsec = NAP};
    struct trace_header *header = file->header;
    int64_t stalled = 0;
    for (uint64_t consumed; (consumed = atomic_load(&header->consumed)) < position;) {
        if (atomic_load(&header->abandoned))
            return false;
        trace_file_wake_analyzer(file);
        int64_t start = nanoseconds_now();
        bool was_woken =
            !syscall(SYS_futex, &header->consumed, FUTEX_WAIT, (uint32_t)consumed, &nap) || errno == EAGAIN;
        enum presence analyzer = was_woken ? PRESENT : analyzer_presence();
        bool is_stalled = !was_woken && (analyzer == UNKNOWN || is_unfinished(header, consumed));
        stalled = is_stalled ? stalled + MIN(nanoseconds_now() - start, NAP) : 0;
        if (analyzer == GONE || stalled > LONGEST_STALL) {
            header->failure = ETIMEDOUT;
            return false;
        }
    }
    return true;
}
