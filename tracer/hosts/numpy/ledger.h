/*
 * Decides whether an unguarded loop really reads a byte after overwriting it.
 *
 * NumPy's loops run on one thread and in a fixed order, and programs rely on that, as in
 * `concatenate((a[1:], new), out=a)`. So overlap alone is not reported. The loop is replayed on a ledger of overwritten
 * bytes, and its input counts as unprotected only if the replay goes wrong.
 */
#pragma once

#include "tracer/hosts/numpy/picks.h"

enum pace {
    ONE_BY_ONE,
    IN_RUNS,     /* elements that are adjacent on both sides move together, as by memmove() */
    IN_ANY_ORDER /* the pieces are in order, but not the elements of each */
};

struct ledger {
    struct ss_span span;
    uint8_t *bits; /* made on the first write */
    bool has_runs;
    struct ss_span run; /* written, but not entered yet */
    int64_t run_source_end;
};

static inline struct ledger ledger_over(struct ss_layout layout)
{
    return (struct ledger){span_of(layout)};
}

/* For one copy, in which only the bytes that both sides may have matter. Their spans must meet. */
static inline struct ledger ledger_between(struct ss_layout to, struct ss_layout from)
{
    struct ss_span a = span_of(to), b = span_of(from);
    return (struct ledger){{a.begin > b.begin ? a.begin : b.begin, a.end < b.end ? a.end : b.end}};
}

void ledger_free(struct ledger *ledger);

/* A write of values that come from elsewhere. */
void ledger_fill(struct ledger *ledger, struct ss_layout to);

/* Each of these returns whether it read something overwritten. `alike` means that values are not converted. */

/* An assignment of one array to another. `mask` is NULL, or has the destination's shape. */
bool ledger_assign(struct ledger *ledger, struct ss_layout to, struct ss_layout from, bool alike,
                   const struct ss_layout *mask);

/* A copy of the elements of `from`, in order and again from the start if there are too few. */
bool ledger_scatter(struct ledger *ledger, const struct picks *to, struct ss_layout from, bool alike, enum pace pace);

/* A walk along `mask`, with a write to the element of `to` that each true entry stands for. */
bool ledger_follow_mask(struct ledger *ledger, struct ss_layout to, struct ss_layout mask);

/* Whether an assignment can go wrong by itself. This settles nearly all of them, with no replay. */
bool assignment_is_unguarded(struct ss_layout to, struct ss_layout from);
