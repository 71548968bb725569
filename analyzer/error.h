/* The one error domain of the analyzer, the reports and the command. A code is the exit status that it leads to. */
#pragma once

#include <glib.h>

#define STRIDESCOPE_ERROR g_quark_from_static_string("stridescope")

enum exit_status {
    STATUS_USAGE = 64,
    STATUS_BAD_INPUT = 65,
    STATUS_FINDINGS = 66,
    STATUS_NO_VERDICT = 69,
    STATUS_CANNOT_WRITE = 73,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};
