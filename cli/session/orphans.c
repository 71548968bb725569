#include "cli/session/orphans.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

struct orphans {
    GHashTable *strangers; /* children that a shell had started before it became us, as in 2> >(tee log) */
};

static bool has_child(idtype_t kind, id_t pid)
{
    siginfo_t info;
    return waitid(kind, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* A set of pids. */
static GHashTable *list_children(GHashTable *except)
{
    GHashTable *children = g_hash_table_new(NULL, NULL);
    g_autoptr(GDir) dir = has_child(P_ALL, 0) ? g_dir_open("/proc", 0, NULL) : NULL;
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        id_t pid = (id_t)strtoul(name, NULL, 10);
        if (pid && has_child(P_PID, pid) && !(except && g_hash_table_contains(except, GUINT_TO_POINTER(pid))))
            g_hash_table_add(children, GUINT_TO_POINTER(pid));
    }
    return children;
}

Orphans *orphans_adopt(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return g_memdup2(&(struct orphans){list_children(NULL)}, sizeof(struct orphans));
}

void orphans_destroy(Orphans *orphans)
{
    g_hash_table_destroy(orphans->strangers);
    g_free(orphans);
}

bool orphans_remain(const Orphans *orphans)
{
    g_autoptr(GHashTable) children = list_children(orphans->strangers);
    return g_hash_table_size(children);
}

/* A tool of the system that runs no script and waits for no child, such as ssh-agent, will not start on tensors. */
static bool may_use_tensors(guint pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%u/exe", pid), *program = g_file_read_link(link, NULL);
    g_autofree char *list = g_strdup_printf("/proc/%u/task/%u/children", pid, pid), *children = NULL;
    g_file_get_contents(list, &children, NULL, NULL);
    return !program || (children && *children) || !g_regex_match_simple("^(/usr)?/(s?bin|lib[^/]*)/", program, 0, 0) ||
           g_regex_match_simple("/(python[^/]*|[a-z]{0,2}sh|perl[^/]*|busybox)$", program, 0, 0);
}

void orphans_report(const Orphans *orphans, struct analysis *analysis)
{
    g_autoptr(GHashTable) children = list_children(orphans->strangers);
    g_autoptr(GList) pids = g_hash_table_get_keys(children);
    for (const GList *link = pids; link; link = link->next) {
        g_autofree char *path = g_strdup_printf("/proc/%u/comm", GPOINTER_TO_UINT(link->data)), *name = NULL;
        if (!may_use_tensors(GPOINTER_TO_UINT(link->data)) || !g_file_get_contents(path, &name, NULL, NULL))
            continue;
        g_autofree char *message =
            g_strdup_printf("%s was left running, and what it does later is not checked", g_strchomp(name));
        analysis_add_untraced(analysis, message, "If it uses tensors, make the command wait for it.");
    }
}
