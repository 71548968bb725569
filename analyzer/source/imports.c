#include "analyzer/source/imports.h"

#include "analyzer/source/places.h"

bool site_is_library_import(const struct project *project, const struct site *site)
{
    for (size_t i = 0; i < site->frame_count; i++) {
        const struct frame *frame = site->frames[i];
        if (frame->native)
            continue;
        if (g_str_has_prefix(frame->place, "<frozen importlib"))
            return true;
        /* Generated code, such as that of a dataclass, is nobody's. */
        if (*frame->place != '<' && project_owns(project, frame->place))
            return false;
    }
    return false;
}
