/* What the holders have shown goes into the trace here. The analyzer's rules decide what it amounts to. */
#pragma once

#include "tracer/python/holders/watches.h"

/* One operand of the operation that is being looked at. */
struct use {
    uint64_t operator_id, stack;
    const struct operand_record *operand;
    const struct operand_record *written; /* of the same operation, or NULL */
    const struct route *route;
    bool is_repeated;    /* the operation reads the same elements as another operand too */
    bool is_destination; /* of a copy onto itself, which reads nothing from it but names it */
};

/* `use` and `other`, the name of a second holder, may be NULL. */
void report_evidence(enum evidence_kind kind, const struct watch *watch, const struct use *use, const char *other);

/* Gives the tensor at the end of the path its name, for findings and the alias graph. */
void report_name(const struct path *path);

/* The hop of the route in the user's own code, which has the name that the user knows. Otherwise the first. */
const struct hop *route_own_hop(const struct route *route);
