/*
 * Evidence for `drift`. A store is a holder of data that should be the same on each fetch: an item of a data set, a
 * constant, a default argument, a memoised result or a shared fixture. The evidence is that code which only fetched the
 * data has changed it, and that a later fetch gets the change.
 */
#pragma once

#include "tracer/python/holders/evidence.h"

void stores_notice_write(const struct route *route, struct write *write, const struct use *use);
void stores_notice_read(struct watch *watch, const struct use *use);
