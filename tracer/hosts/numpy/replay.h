/*
 * Decides whether one of NumPy's unguarded loops reads a byte after overwriting it.
 *
 * NumPy usually copies an input that overlaps the output. The loops listed here do not. But they run on one thread and
 * in a fixed order, and programs rely on that, as in `concatenate((a[1:], new), out=a)`. So overlap alone is no error.
 * The layouts settle nearly every call. The rest are replayed on a shadow bitmap of the bytes written so far, and the
 * input is reported as unprotected only if the replay goes wrong.
 */
#pragma once

#include "core/layout/order.h"
#include "tracer/hosts/numpy/selection.h"

/* The first versions that do copy. */
enum {
    INDEX_ARRAY_GUARDED = 20001, /* the value of `a[indices] = value`, or of a mask over some dimensions */
    OWN_INDEX_GUARDED = 20300,   /* the indices of that */
    MATVEC_GUARDED = 20405,      /* an input of matvec or vecmat that is the output */
};

/*
 * Each function below that returns a bool says whether the loop goes wrong. `alike` means that values are not
 * converted, so that an element which is copied onto itself stays as it was.
 */

/* An assignment of one array to another. `mask` is NULL, or has the destination's shape. */
bool assignment_goes_wrong(struct ss_layout to, struct ss_layout from, bool alike, const struct ss_layout *mask);

enum copy_order {
    ONE_BY_ONE,
    IN_RUNS,     /* elements that are adjacent on both sides move together, as by memmove() */
    IN_ANY_ORDER /* the pieces are in order, but not the elements of each */
};

/* A copy of the elements of `from` into a selection within `whole`, again from the start if there are too few. */
bool scatter_goes_wrong(struct ss_layout whole, struct selection *to, struct ss_layout from, bool alike,
                        enum copy_order order);

/* A walk along `mask`, with a write to the element of `to` that each true entry stands for. */
bool mask_goes_wrong(struct ss_layout to, struct ss_layout mask);

/* A loop in row-major order that reads an element of `from`, which is broadcast, and then writes one of `to`. */
bool loop_goes_wrong(struct ss_layout to, struct ss_layout from);

/* ---- For calls that make several assignments in turn ---- */

struct shadow {
    struct ss_span span;
    uint8_t *bits; /* made on the first write */
    bool has_runs;
    struct ss_span run; /* written, but not in the bits yet */
    int64_t run_source_end;
};

void shadow_free(struct shadow *shadow);

/* Declares a shadow of the bytes in `span`, which is freed at the end of its scope. */
#define SHADOW(name, span) struct shadow name __attribute__((cleanup(shadow_free))) = {(span)}

/* A write of values that come from elsewhere. */
void replay_fill(struct shadow *shadow, struct ss_layout to);

bool replay_assignment(struct shadow *shadow, struct ss_layout to, struct ss_layout from, bool alike);

/* A copy in row-major order between layouts of different shapes, in runs. */
bool replay_flattening(struct shadow *shadow, struct ss_layout to, struct ss_layout from, bool alike);
