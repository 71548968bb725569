/* fanout: two outputs of one operation share bytes. */
#include "analyzer/describe.h"
#include "analyzer/rules/rule.h"

static enum ss_verdict find_shared_byte(const struct operation *operation, const struct access *first,
                                        const struct access *second, struct ss_witness *witness)
{
    unsigned both = first->use & second->use;
    /* One list, all filled with one value. */
    if (both & STRIDESCOPE_MAY_REPEAT && first->parameter == second->parameter)
        return SS_DISJOINT;
    /* Such as a swap of a vector with itself, or of a row with the column that crosses it on the diagonal. */
    if (both & STRIDESCOPE_MAY_BE_OUTPUT)
        return overlap_out_of_step(operation, first, second, witness);
    return accesses_meet(first, second, witness);
}

static void on_pair(const struct operation *operation, const struct access *first, const struct access *second)
{
    struct ss_witness witness;
    if (!(second->use & STRIDESCOPE_WRITE) ||
        !is_proven(operation, find_shared_byte(operation, first, second, &witness)))
        return;
    struct finding *finding = finding_count(operation->process, RULE_FANOUT, &operation->at);
    if (!finding_is_new(finding))
        return;

    g_autofree char *first_name = describe_parameter(operation, first),
                    *second_name = describe_parameter(operation, second);
    finding_say(finding, "%s writes both `%s` and `%s`, which share bytes", operation->at.op->name, first_name,
                second_name);
    finding_operand(finding, operation, first);
    finding_operand(finding, operation, second);
    finding_witness(finding, &witness, first_name, second_name, ", so it is written twice");
    if (first->item && views_are_identical(first->view, second->view))
        finding_advise(
            finding, "List each tensor once. A weight that two modules share is easily passed to an optimizer twice.");
}

const struct observer fanout_rule = {.on_pair = on_pair};
