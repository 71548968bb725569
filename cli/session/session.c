#include "cli/session/session.h"

#include <fcntl.h>
#include <signal.h>

#include "analyzer/input/ending.h"
#include "analyzer/input/live.h"
#include "cli/session/child.h"
#include "cli/session/halt.h"
#include "cli/session/handover.h"
#include "cli/session/orphans.h"
#include "cli/session/runners.h"
#include "cli/session/tracer_path.h"
#include "reports/result/sources.h"
#include "trace/command.h"
#include "tracer/process/sanitizers.h"
#include "tracer/process/untraceable.h"

enum { HALTED_STATUS = 128 + SIGTRAP };

/* Workers often end a moment after their parent. One that has used no host so far is likelier to be a daemon. */
enum { TRACED_GRACE_MICROSECONDS = 5 * G_USEC_PER_SEC, IDLE_GRACE_MICROSECONDS = 2 * G_USEC_PER_SEC };

/* Another stridescope's tracer is left out, or everything would be recorded twice. */
static char *preload_list(const char *tracer)
{
    g_auto(GStrv) others = g_strsplit_set(g_getenv("LD_PRELOAD") ?: "", " :", -1);
    GString *list = g_string_new(NULL);
    for (char **other = others; *other; other++)
        if (**other && !g_str_has_suffix(*other, TRACER_FILE_NAME))
            g_string_append_printf(list, "%s:", *other);
    return g_string_free(g_string_append(list, tracer), FALSE);
}

static char **traced_environment(const char *tracer, const char *folder)
{
    g_autofree char *preload = preload_list(tracer);
    char **environment = g_environ_unsetenv(g_get_environ(), TRACE_VARIABLE);
    environment = g_environ_setenv(environment, LIVE_VARIABLE, folder, TRUE);
    /* The tracer gives this option as a default too, but a program may have defaults of its own. */
    g_autofree char *options = g_strjoin(":", ASAN_ALLOW_PRELOAD, g_getenv("ASAN_OPTIONS"), NULL);
    environment = g_environ_setenv(environment, "ASAN_OPTIONS", options, TRUE);
    return g_environ_setenv(environment, "LD_PRELOAD", preload, TRUE);
}

static bool is_worth_waiting(const struct live *live, const struct child *child, const Orphans *orphans)
{
    if (!child->has_ended)
        return true;
    if (child->is_interrupted)
        return false;
    gint64 waited = g_get_monotonic_time() - child->ended_at;
    return live_has_processes(live) ? waited < TRACED_GRACE_MICROSECONDS
                                    : waited < IDLE_GRACE_MICROSECONDS && orphans_remain(orphans);
}

static void follow(struct live *live, struct child *child, const Orphans *orphans, struct runners *runners, int fd)
{
    while (is_worth_waiting(live, child, orphans)) {
        live_step(live, fd);
        runners_answer(runners);
        child_poll(child);
    }
}

static void record_command(json_t *document, char *const *command, int status, bool is_halt)
{
    json_t *words = json_array();
    const char *public[COMMAND_MAX_WORDS];
    for (size_t i = 0, count = command_public_words(command, public); i < count; i++)
        json_array_append_new(words, text_from_bytes(public[i]));
    json_object_update_new(document, json_pack("{so si so*}", "command", words, "exit_status", status, "halted",
                                               is_halt ? json_true() : NULL));
}

int session_run(const struct session *session)
{
    g_autoptr(GError) error = NULL;
    struct halt halt = {session->gate};
    struct ring_options options = {
        .keep_folder = session->trace, .should_halt = session->halts ? halt_at_finding : NULL, .context = &halt};
    struct project project = *gate_project(session->gate);
    project.traced_at = g_get_real_time() * 1000;
    g_autoptr(Analysis) analysis = analysis_create(&project);
    g_autoptr(Live) live = live_create(analysis, &options, &error);
    g_autofree char *tracer = live ? tracer_preload_path(live_folder(live), &error) : NULL;
    if (!tracer)
        return gate_complain(error);
    g_auto(GStrv) environment = traced_environment(tracer, live_folder(live));
    g_autoptr(Runners) runners = runners_create(live);
    struct untraceable program;
    if (untraceable_examine(AT_FDCWD, session->command[0], true, &program))
        untraceable_note(&program, live_folder(live));
    g_autoptr(Orphans) orphans = orphans_adopt();
    struct child child;
    if (!child_start(&child, session->command, environment, &error))
        return gate_complain(error);

    live_examine_program(live, session->command[0]);
    follow(live, &child, orphans, runners, runners_serve(runners, analysis, session->gate, &child));
    if (!live_has_processes(live))
        orphans_report(orphans, analysis);
    bool is_halt = halt.has_halted && child.status == HALTED_STATUS;
    bool is_kept = live_finish(live, &error) &&
                   (!session->trace || !child.status || ending_keep(session->trace, child.status, is_halt, &error));
    int keeping_status = is_kept ? 0 : gate_complain(error);
    g_clear_pointer(&runners, runners_destroy);
    g_autoptr(Result) result = analysis_result(analysis);
    g_clear_pointer(&analysis, analysis_destroy);
    sources_quote(result, project.root);
    result = handover_collect(live_folder(live), result);
    g_clear_pointer(&live, live_destroy);
    record_command(result->document, session->command, child.status, is_halt);
    int status = session->conclude(session->gate, result, child.status);
    g_clear_error(&error);
    if (session->outer && !handover_give(session->outer, result, &error))
        keeping_status = gate_complain(error);
    return status ? status : keeping_status;
}
