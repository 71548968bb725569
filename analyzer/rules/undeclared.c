#include "analyzer/rules/undeclared.h"

#include "analyzer/describe.h"

static void describe(struct finding *finding, const struct moment *at, const struct access *written)
{
    const struct operation operation = {*at};
    g_autofree char *name = describe_parameter(&operation, written);
    finding_say(finding, "%s changes its argument `%s`, which its schema does not list as written", at->op->name, name);
    finding_operand(finding, &operation, written);
    finding_origin(finding, written->view, "the argument");
    finding_step(finding, at, "the operator changed it");
    finding_advise(finding, "Declare the write in the operator's schema, or have its kernel work on a `clone()`.");
}

void report_undeclared_write(const struct observed_record *record)
{
    struct operands operands = record->parts.operands;
    const struct operand_record *operand = operands_next(&operands);
    struct view *view = operand ? view_see(record->process, operand, &record->at, NULL) : NULL;
    struct finding *finding = view ? finding_count(record->process, RULE_MUTATED, &record->at) : NULL;
    if (finding && finding_is_new(finding))
        describe(
            finding, &record->at,
            &(struct access){view, .use = STRIDESCOPE_WRITE, .item = operand->item, .parameter = operand->parameter});
    view_unref(view);
}
