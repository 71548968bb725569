/*
 * Where test runners ask what their tests have caused: a packet socket in the live folder. Each packet is one JSON
 * object and gets one in reply, once all that any process recorded before it has been analysed.
 *
 *     {"begin": NAME, "allow": [RULE...], "reason": TEXT}   ->  {} or {"error": TEXT}
 *     {"end": true}                                         ->  {"failure": TEXT}, which is empty if the test may pass
 */
#pragma once

#include "analyzer/input/live.h"
#include "cli/gate/gate.h"
#include "cli/session/child.h"

typedef struct runners Runners;

/* Must exist before the command starts. If the socket cannot be made, runners find that out when they connect. */
struct runners *runners_create(struct live *live);
void runners_destroy(struct runners *runners);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runners, runners_destroy)

/* Returns a descriptor that is readable when runners_answer() or child_poll() has something to do. */
int runners_serve(struct runners *runners, struct analysis *analysis, struct gate *gate, const struct child *child);

/* Does not wait for questions. */
void runners_answer(struct runners *runners);
