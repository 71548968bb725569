/* Finds the tracer that belongs to this command, wherever the two have been installed or moved to. */
#pragma once

#include <glib.h>

/* An absolute path, to be freed. */
char *tracer_path(GError **error);

/*
 * The same, but fit for LD_PRELOAD, which has no way to quote a space or a colon. If need be it is a link in `folder`.
 */
char *tracer_preload_path(const char *folder, GError **error);
