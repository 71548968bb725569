/* dtypealias: the user's code views a storage as another type, which reinterprets bits where a cast may be meant. */
#include "analyzer/describe.h"
#include "analyzer/rules/rule.h"

enum { LIKELY = 80, UNLIKELY = 20 };

static bool is_real(const struct view *view)
{
    return view->kind == STRIDESCOPE_FLOAT || view->kind == STRIDESCOPE_BFLOAT;
}

/* The fields of a record, dates and the parts of a complex number are the same values under another type. */
static bool keeps_meaning(const struct view *view, const struct view *source)
{
    const struct view *whole = view->kind == STRIDESCOPE_COMPLEX ? view : source, *part = whole == view ? source : view;
    return view->kind == STRIDESCOPE_OPAQUE || source->kind == STRIDESCOPE_OPAQUE ||
           (whole->kind == STRIDESCOPE_COMPLEX && is_real(part) &&
            whole->shape->layout.itemsize == 2 * part->shape->layout.itemsize);
}

static void on_view_made(const struct operation *operation, struct view *view)
{
    struct view *source = view->parent;
    if (!source || (view->kind == source->kind && view->shape->layout.itemsize == source->shape->layout.itemsize))
        return;
    if (!view->is_live || !source->is_live || keeps_meaning(view, source) || !site_is_direct(operation->at.site))
        return;
    struct finding *finding = finding_count(operation->process, RULE_DTYPEALIAS, &operation->at);
    if (!finding_is_new(finding))
        return;
    finding_say(finding,
                "%s views %s data as %s: the bits are reinterpreted, not converted, and both share one storage",
                operation->at.op->name, dtype_name(source->kind, source->shape->layout.itemsize),
                dtype_name(view->kind, view->shape->layout.itemsize));
    /* Bits are often worked on as integers, but those of one kind of float make no sense as another. */
    finding_doubt(finding, is_real(view) && is_real(source) ? LIKELY : UNLIKELY);
    finding_view(finding, view, "other", "the new view");
    finding_view(finding, source, "other", "its source");
    finding_origin(finding, source, "the source");
    finding_step(finding, &operation->at, "it was viewed as another type");
}

const struct observer dtypealias_rule = {.on_view_made = on_view_made};
