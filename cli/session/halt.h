/* `run --halt`: decides whether a finding stops the program, and says where it stopped. */
#pragma once

#include "cli/gate/gate.h"

struct halt {
    struct gate *gate;
    bool has_halted;
};

/* For struct ring_options; `context` is a struct halt. */
bool halt_at_finding(const struct result *so_far, const struct finding *finding, void *context);
