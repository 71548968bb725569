#include "analyzer/input/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "trace/error.h"
#include "trace/file.h"

#define FOLDER_PREFIX "stridescope-"
#define FOLDER_TEMPLATE FOLDER_PREFIX "XXXXXX"

static void remove_folder(const char *folder)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder);
}

/* Only a private folder of this user's, with an empty lock file that nobody holds, is taken for one of ours. */
static bool is_abandoned(const char *folder)
{
    struct stat status;
    if (lstat(folder, &status) || status.st_mode != (S_IFDIR | S_IRWXU) || status.st_uid != geteuid())
        return false;
    g_autofree char *path = g_build_filename(folder, ANALYZER_FILE, NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool is_free = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size && !file_is_locked(fd);
    close(fd);
    return is_free;
}

static void remove_abandoned(const char *parent)
{
    g_autoptr(GDir) dir = g_dir_open(parent, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        if (!g_str_has_prefix(name, FOLDER_PREFIX) || strlen(name) != strlen(FOLDER_TEMPLATE))
            continue;
        g_autofree char *folder = g_build_filename(parent, name, NULL);
        if (is_abandoned(folder))
            remove_folder(folder);
    }
}

static int create_file(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

/* The lock file gets its name only once it is locked, or another run could find the folder abandoned. */
static bool furnish(struct scratch *scratch, bool halts)
{
    g_autofree char *lock = g_build_filename(scratch->folder, ANALYZER_FILE, NULL);
    g_autofree char *draft = g_strconcat(lock, "~", NULL), *halt = g_build_filename(scratch->folder, HALT_FILE, NULL);
    scratch->lock_fd = create_file(draft);
    return scratch->lock_fd >= 0 && flock(scratch->lock_fd, LOCK_EX) == 0 && rename(draft, lock) == 0 &&
           (!halts || close(create_file(halt)) == 0);
}

/* A sandbox may forbid this, and then forbids the senders too. */
static int listen_for_losses(const char *folder)
{
    struct sockaddr_un address = loss_address(folder);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

bool scratch_create(struct scratch *scratch, bool halts, GError **error)
{
    g_autofree char *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    remove_abandoned(parent);
    g_autofree char *folder = g_build_filename(parent, FOLDER_TEMPLATE, NULL);
    *scratch = (struct scratch){g_strdup(g_mkdtemp(folder)), -1, -1};
    if (!scratch->folder || !furnish(scratch, halts)) {
        g_set_error(error, STRIDESCOPE_ERROR, ERROR_CANNOT_WRITE, "cannot make a scratch folder in %s: %s (set TMPDIR)",
                    parent, g_strerror(errno));
        return false;
    }
    scratch->socket_fd = listen_for_losses(scratch->folder);
    return true;
}

void scratch_remove(struct scratch *scratch)
{
    if (scratch->folder)
        remove_folder(scratch->folder);
    close(scratch->lock_fd);
    close(scratch->socket_fd);
    g_free(scratch->folder);
}

const char *scratch_loss(const struct scratch *scratch)
{
    struct stat status;
    char word;
    if (fstat(scratch->lock_fd, &status) || !status.st_nlink)
        return "the scratch folder was removed while the command ran";
    if (!(status.st_mode & S_IWUSR))
        return "it could not make its event file: the scratch folder (TMPDIR) may be full, or a limit was reached";
    if (recv(scratch->socket_fd, &word, sizeof word, 0) > 0)
        return "it could not reach the scratch folder: it ran as another user, or in a sandbox";
    return NULL;
}
