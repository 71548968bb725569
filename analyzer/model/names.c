#include "analyzer/model/names.h"

#include "analyzer/graph/graph.h"

static void on_record(const struct observed_record *record)
{
    struct view *view = process_view(record->process, *(const uint64_t *)record->body);
    g_autofree char *name = g_utf8_make_valid(record->parts.texts, -1);
    if (view && *name) {
        view->variable = g_intern_string(name);
        graph_view_named(record->process, view);
    }
}

const struct observer names_observer = {.on_record = on_record, .record_kinds = RECORD_BIT(RECORD_VIEW_NAME)};

const char *view_variable(const struct view *view)
{
    const struct view *named = view;
    /* A view that lives on has a name of its own, which is not known. */
    while (!named->variable && named->parent &&
           (!named->is_live || sites_share_location(named->origin.site, view->origin.site)))
        named = named->parent;
    if (!named->variable || (named->offset == view->offset && shapes_are_equal(named->shape, view->shape)))
        return named->variable;
    g_autofree char *part = g_strconcat(named->variable, "[...]", NULL);
    return g_intern_string(part);
}
