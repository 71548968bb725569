/* stridescope run: traces a command and its children, analyses while they run, and reports. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "analyzer/error.h"
#include "analyzer/input/ending.h"
#include "analyzer/input/live.h"
#include "cli/child.h"
#include "cli/commands.h"
#include "cli/gate.h"
#include "cli/halt.h"
#include "cli/orphans.h"
#include "cli/output.h"
#include "cli/run.h"
#include "cli/runners.h"
#include "cli/tracer_path.h"
#include "tracer/sanitizers.h"
#include "tracer/untraceable.h"

enum { OPTION_TRACE = 0x100, OPTION_HALT, HALTED_STATUS = 128 + SIGTRAP };

/* Workers often end a moment after their parent. One that has used no host so far is likelier to be a daemon. */
enum { TRACED_GRACE_MICROSECONDS = 5 * G_USEC_PER_SEC, IDLE_GRACE_MICROSECONDS = 2 * G_USEC_PER_SEC };

struct request {
    Gate *gate;
    conclusion *conclude;
    char **command;
    const char *trace;
    struct ring_options ring_options;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = request->gate;
        return 0;
    case OPTION_TRACE:
        request->trace = value;
        return 0;
    case OPTION_HALT:
        request->ring_options.should_halt = halt_at_finding;
        return 0;
    case ARGP_KEY_ARG:
        request->command = state->argv + state->next - 1;
        state->next = state->argc;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name the command to run, as in: stridescope run -- python train.py");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"trace", OPTION_TRACE, "DIR", 0, "Also keep the events in DIR, in place of an earlier trace"},
            {"halt", OPTION_HALT, NULL, 0,
             "Raise SIGTRAP before the first write that one operation shows to be an error"},
            {0},
        },
    .parser = parse_option,
    .args_doc = "[--] COMMAND [ARGUMENT...]",
    .doc = "Trace COMMAND and all its children, analyse, and report."
           "\vThe exit status is the command's own if it fails, 66 for findings, and 69 if there is no verdict.",
    .children = (const struct argp_child[]){{&gate_argp}, {0}},
};

/* Another stridescope's tracer is left out, or everything would be recorded twice. */
static char *preload_list(const char *tracer)
{
    g_auto(GStrv) others = g_strsplit_set(g_getenv("LD_PRELOAD") ? g_getenv("LD_PRELOAD") : "", " :", -1);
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

static bool is_worth_waiting(const struct live *live, const Orphans *orphans, gint64 waited)
{
    return live_has_processes(live) ? waited < TRACED_GRACE_MICROSECONDS
                                    : waited < IDLE_GRACE_MICROSECONDS && orphans_remain(orphans);
}

static void follow(struct live *live, struct child *child, const Orphans *orphans, struct runners *runners, int fd)
{
    while (!child->has_ended) {
        live_step(live, fd);
        runners_answer(runners);
        child_poll(child);
    }
    gint64 end = g_get_monotonic_time();
    while (!child->is_interrupted && is_worth_waiting(live, orphans, g_get_monotonic_time() - end)) {
        live_step(live, fd);
        runners_answer(runners);
        child_poll(child);
    }
}

static int run(struct request *request)
{
    g_autoptr(GError) error = NULL;
    struct halt halt = {request->gate};
    request->ring_options.context = &halt;
    g_autoptr(Analysis) analysis = analysis_create(gate_project(request->gate));
    g_autoptr(Live) live = live_create(analysis, &request->ring_options, &error);
    g_autofree char *tracer = live ? tracer_preload_path(live_folder(live), &error) : NULL;
    if (!tracer)
        return gate_complain(error);
    g_auto(GStrv) environment = traced_environment(tracer, live_folder(live));
    g_autoptr(Runners) runners = runners_create(live);
    struct untraceable program;
    if (untraceable_examine(AT_FDCWD, request->command[0], true, &program))
        untraceable_note(&program, live_folder(live));
    g_autoptr(Orphans) orphans = orphans_adopt();
    struct child child;
    if (!child_start(&child, request->command, environment, &error))
        return gate_complain(error);

    live_examine_program(live, request->command[0]);
    follow(live, &child, orphans, runners, runners_serve(runners, analysis, request->gate, &child));
    if (!live_has_processes(live))
        orphans_report(orphans, analysis);
    const char *kept = request->ring_options.keep_folder;
    bool is_halt = halt.has_halted && child.status == HALTED_STATUS;
    bool is_kept =
        live_finish(live, &error) && (!kept || !child.status || ending_keep(kept, child.status, is_halt, &error));
    int keeping_status = is_kept ? 0 : gate_complain(error);
    g_clear_pointer(&live, live_destroy);
    json_auto_t *result = analysis_result(analysis);
    if (is_halt)
        json_object_set_new(result, "halted", json_true());
    int status = request->conclude(request->gate, result, request->command, child.status);
    return status ? status : keeping_status;
}

int run_and_conclude(struct gate *gate, char **command, conclusion *conclude)
{
    return run(&(struct request){gate, conclude, command});
}

int command_run(int argc, char **argv)
{
    g_autoptr(Gate) gate = gate_create();
    struct request request = {gate, gate_conclude};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &request);
    g_autoptr(GError) error = NULL;
    g_autofree char *trace = request.trace ? output_expand(request.trace, &error) : NULL;
    request.ring_options.keep_folder = trace;
    return !error && gate_prepare(gate, &error) ? run(&request) : gate_complain(error);
}
