#include "cli/gate/progress.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

enum { FIRST_DELAY_US = 300 * 1000, INTERVAL_US = 100 * 1000 };

static struct {
    const char *activity; /* NULL while nothing is to be shown */
    int64_t due;
    bool visible;
} progress;

bool stderr_is_terminal(void)
{
    return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void progress_begin(const char *activity)
{
    progress.activity = stderr_is_terminal() ? activity : NULL;
    progress.due = g_get_monotonic_time() + FIRST_DELAY_US;
}

void progress_update(uint64_t done, uint64_t total)
{
    if (!progress.activity || !total || g_get_monotonic_time() < progress.due)
        return;
    fprintf(stderr, "\r\033[Kstridescope: %s, %.0f%%", progress.activity, 100.0 * (double)done / (double)total);
    progress.due = g_get_monotonic_time() + INTERVAL_US;
    progress.visible = true;
}

void progress_end(void)
{
    if (progress.visible)
        fputs("\r\033[K", stderr);
    progress.activity = NULL;
    progress.visible = false;
}
