/* dtypealias: the user's code views a storage as another type, which reinterprets bits where a cast may be meant. */
#include "analyzer/describe.h"
#include "analyzer/rules/rule.h"

static int likelihood_of(const struct view *view, const struct view *source)
{
    /* The parts of a complex number, and bytes, are asked for on purpose. */
    if (view->kind == STRIDESCOPE_COMPLEX || source->kind == STRIDESCOPE_COMPLEX)
        return 5;
    if (view->shape->layout.itemsize == 1 || source->shape->layout.itemsize == 1)
        return 15;
    return view->shape->layout.itemsize == source->shape->layout.itemsize ? 50 : 35;
}

static void on_view_made(const struct operation *operation, struct view *view)
{
    struct view *source = view->parent;
    if (!source || (view->kind == source->kind && view->shape->layout.itemsize == source->shape->layout.itemsize))
        return;
    /* A field of a record is no reinterpretation. */
    if (!view->is_live || !source->is_live || source->kind == STRIDESCOPE_OPAQUE || !site_is_direct(operation->at.site))
        return;
    struct finding *finding = finding_count(operation->process, RULE_DTYPEALIAS, &operation->at);
    if (!finding_is_new(finding))
        return;
    finding_say(finding,
                "%s views %s data as %s: the bits are reinterpreted, not converted, and both share one storage",
                operation->at.op->name, dtype_name(source->kind, source->shape->layout.itemsize),
                dtype_name(view->kind, view->shape->layout.itemsize));
    finding_doubt(finding, likelihood_of(view, source));
    finding_view(finding, view, "other", "the new view");
    finding_view(finding, source, "other", "its source");
    finding_origin(finding, source, "the source");
    finding_step(finding, &operation->at, "it was viewed as another type");
}

const struct observer dtypealias_rule = {.on_view_made = on_view_made};
