/*
 * What a rule is made of. A rule is one file here that defines `const struct observer NAME_rule`, and one row in
 * analyzer/catalog.h. It sees the model only, never a host, and keeps its state in slots.
 *
 *     analyzer/model/observer.h      the hooks
 *     analyzer/model/slots.h         private state on a process, thread, alias set, storage or view
 *     analyzer/model/watchpoints.h   hearing of writes to particular bytes
 *     analyzer/findings.h            telling the story
 */
#pragma once

#include "analyzer/analysis.h"
#include "analyzer/findings.h"
#include "analyzer/model/alias_sets.h"
#include "analyzer/model/geometry.h"
#include "analyzer/model/observer.h"
#include "analyzer/model/watchpoints.h"

/* True for SS_OVERLAP. If the solver gave up, the operation is listed as unchecked. */
static inline bool is_proven(const struct operation *operation, enum ss_verdict verdict)
{
    static const struct blind_spot undecided = {
        "undecided", "the solver reached its work limit before it could tell whether operands overlap",
        "Ask `stridescope overlap --work` about the layouts, or clone one operand."};
    if (verdict == SS_UNDECIDED)
        analysis_unchecked(operation->process, operation->at.site, &undecided);
    return verdict == SS_OVERLAP;
}

/* Whether both meet anywhere but at indices where they are the same element. In overlap.c. */
enum ss_verdict overlap_out_of_step(const struct operation *operation, const struct access *written,
                                    const struct access *other, struct ss_witness *witness);
