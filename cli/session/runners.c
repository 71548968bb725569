#include "cli/session/runners.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/session/attribution.h"

#define SOCKET_FILE "tests"

/* Below the kernel's default limit for a packet. */
enum { PACKET_BYTES = 1 << 17, LONGEST_TEXT = PACKET_BYTES / 3, EVENTS_AT_ONCE = 16 };

struct runners {
    struct live *live;
    struct attribution *attribution;
    int listener, epoll_fd, signal_fd;
    GHashTable *connections; /* descriptors */
};

/* A socket's address has room for 107 bytes, which the folder's own path may not fit. */
static int listen_in(const char *folder)
{
    int folder_fd = open(folder, O_PATH | O_CLOEXEC);
    struct sockaddr_un address = {AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_FILE, folder_fd);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (bind(fd, (struct sockaddr *)&address, sizeof address) || listen(fd, SOMAXCONN))) {
        close(fd);
        fd = -1;
    }
    close(folder_fd);
    return fd;
}

static void watch(const struct runners *runners, int fd)
{
    epoll_ctl(runners->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
}

static void close_connection(gpointer fd)
{
    close(GPOINTER_TO_INT(fd));
}

struct runners *runners_create(struct live *live)
{
    struct runners *runners = g_new(struct runners, 1);
    *runners =
        (struct runners){live, .listener = listen_in(live_folder(live)), .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
                         .connections = g_hash_table_new_full(NULL, NULL, close_connection, NULL)};
    watch(runners, runners->listener);
    return runners;
}

void runners_destroy(struct runners *runners)
{
    g_clear_pointer(&runners->attribution, attribution_destroy);
    g_hash_table_destroy(runners->connections);
    close(runners->listener);
    close(runners->epoll_fd);
    g_free(runners);
}

int runners_serve(struct runners *runners, struct analysis *analysis, struct gate *gate, const struct child *child)
{
    runners->attribution = attribution_create(analysis, gate, child->pid);
    runners->signal_fd = child->signal_fd;
    watch(runners, child->signal_fd);
    return runners->epoll_fd;
}

static json_t *begin_test(struct attribution *attribution, pid_t runner, const json_t *question)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    FOR_EACH(name, json_object_get(question, "allow")) {
        g_autofree char *lowered = g_ascii_strdown(json_string_value(name) ?: "", -1);
        if (!is_rule_name(lowered)) {
            g_autofree char *known = rule_names();
            return json_pack(
                "{so}", "error",
                json_sprintf("unknown rule '%.100s'; the rules are %s, and " UNCHECKED_RULE, lowered, known));
        }
        g_strv_builder_add(names, lowered);
    }
    g_auto(GStrv) allowed = g_strv_builder_end(names);
    const char *reason = text_of(question, "reason");
    attribution_begin_test(attribution, runner, text_of(question, "begin"), allowed,
                           *reason ? reason : "allowed by the test");
    return json_object();
}

static json_t *end_test(struct attribution *attribution, pid_t runner)
{
    g_autoptr(GString) text = attribution_end_test(attribution, runner);
    g_string_truncate(text, LONGEST_TEXT);
    return json_pack("{so}", "failure", text_from_bytes(g_strchomp(text->str)));
}

/* False if the runner has gone. */
static bool answer(struct runners *runners, int fd)
{
    g_autofree char *packet = g_malloc(PACKET_BYTES);
    ssize_t length = recv(fd, packet, PACKET_BYTES, 0);
    struct ucred peer;
    if (length <= 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}))
        return false;
    live_catch_up(runners->live);

    json_auto_t *question = json_loadb(packet, (size_t)length, 0, NULL), *reply = NULL;
    if (json_object_get(question, "begin"))
        reply = begin_test(runners->attribution, peer.pid, question);
    else if (flag_of(question, "end"))
        reply = end_test(runners->attribution, peer.pid);
    else
        reply = json_pack("{ss}", "error", "stridescope " STRIDESCOPE_VERSION " does not understand the question");
    size_t size = json_dumpb(reply, packet, PACKET_BYTES, JSON_COMPACT);
    return size && size <= PACKET_BYTES && send(fd, packet, size, MSG_NOSIGNAL) > 0;
}

static void admit(struct runners *runners)
{
    int fd = accept4(runners->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return;
    g_hash_table_add(runners->connections, GINT_TO_POINTER(fd));
    watch(runners, fd);
}

void runners_answer(struct runners *runners)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(runners->epoll_fd, events, EVENTS_AT_ONCE, 0);
    for (int i = 0; i < count; i++) {
        int fd = events[i].data.fd;
        if (fd == runners->listener)
            admit(runners);
        else if (fd != runners->signal_fd && !answer(runners, fd))
            g_hash_table_remove(runners->connections, GINT_TO_POINTER(fd));
    }
}
