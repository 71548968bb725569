#include "analyzer/rules/table.h"

#include "analyzer/catalog.h"
#include "analyzer/graph/graph.h"
#include "analyzer/model/names.h"
#include "analyzer/model/streams.h"

_Static_assert(4 + RULE_COUNT <= MOST_OBSERVERS, "raise MOST_OBSERVERS");

#define RULE(constant, name, ...) extern const struct observer name##_rule;
#include "analyzer/rules/list.h"
#undef RULE

const struct observer *const all_observers[] = {
    &graph_observer,
    &names_observer,
    &streams_observer,
#define RULE(constant, name, ...) &name##_rule,
#include "analyzer/rules/list.h"
#undef RULE
    NULL,
};
