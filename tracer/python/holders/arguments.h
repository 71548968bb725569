/* Evidence for `mutated`: a call changes a tensor that its caller passed in, and does not say so. */
#pragma once

#include "tracer/python/holders/evidence.h"

/* Watches the caller's side of each such call on the route. */
void arguments_notice_write(const struct route *route, struct write *write);

/* The call has returned. */
void arguments_notice_return(struct watch *watch);

void arguments_notice_read(struct watch *watch, const struct use *use);
