#include "analyzer/source/dependencies.h"

#include <string.h>

/* The top-level package of an installed Python file, and otherwise the file's own name. */
static char *dependency_name(const struct location *location)
{
    static const char folder_end[] = "-packages/";
    const char *path = location_path(location), *folder = g_strrstr(path, folder_end);
    if (!folder)
        return g_path_get_basename(path);
    const char *package = folder + strlen(folder_end);
    return g_strndup(package, strcspn(package, "/."));
}

/* Whether the call made a view itself and the whole story lies within it, so that the caller's code shows no mistake.
 */
static bool is_caused_inside(const struct finding *finding)
{
    const struct location *call = location_bare(finding->id.location);
    EACH(struct story_step, step, finding->story) {
        if (location_bare(step->location) != call)
            return false;
    }
    bool any_made_by_caller = false, any_made_inside = false;
    EACH(struct finding_view, view, finding->views) {
        if (location_bare(view->origin.location) == call)
            any_made_inside = true;
        else
            any_made_by_caller |= *view->origin.operation != '\0';
    }
    return any_made_inside || !any_made_by_caller;
}

void dependency_explain(struct finding *finding)
{
    const struct location *inside = finding->id.inside;
    g_autofree char *name = dependency_name(inside);
    finding->dependency = intern_text(name);
    if (!is_caused_inside(finding))
        return;
    g_autofree char *routine = *inside->function ? g_strdup_printf("`%s`", inside->function) : g_strdup("a routine");
    g_autofree char *message = g_strdup_printf("%s, in %s of the dependency %s", finding->message, routine, name);
    g_autofree char *advice = g_strdup_printf(
        "If arguments that your line passes share memory, pass copies. If not, the fault is in %s: try another "
        "version, "
        "or report it with this advice for %s: \"%s\" Until then, accept it with `stridescope: ignore[%s] REASON` in a "
        "comment on your line. If %s is your own code, say so with `--own`.",
        name, routine, finding->advice, finding->id.rule, name);
    finding->message = intern_text(message);
    finding->advice = intern_text(advice);
}
