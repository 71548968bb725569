/* The private folder of one run, and the ways in which a process can say that it could not make its ring there. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct scratch {
    char *folder;
    int lock_fd, socket_fd;
};

/* Also clears away the folders of runs that were killed. Call scratch_remove() even if this fails. */
bool scratch_create(struct scratch *scratch, bool halts, GError **error);
void scratch_remove(struct scratch *scratch);

/* NULL, or why some process went unrecorded. */
const char *scratch_loss(const struct scratch *scratch);
