/* stridescope doctor: runs a command as `run` does, and says what could be seen of it instead of what was found. */
#include <fcntl.h>
#include <inttypes.h>

#include "analyzer/input/untraced.h"
#include "cli/commands.h"
#include "cli/gate/output.h"
#include "cli/session/session.h"
#include "cli/status.h"
#include "reports/formats/explain.h"
#include "reports/gate/verdict.h"
#include "tracer/process/untraceable.h"

static error_t parse_option(int key, char *value G_GNUC_UNUSED, struct argp_state *state)
{
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name the command to run, as in: stridescope doctor -- python train.py");
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    *(char ***)state->input = state->argv + state->next - 1;
    state->next = state->argc;
    return 0;
}

static const struct argp parser = {
    .parser = parse_option,
    .args_doc = "[--] COMMAND [ARGUMENT...]",
    .doc = "Run COMMAND, and say which tensor libraries it uses and whether they can be checked."
           "\vFindings are not shown. The exit status is the command's own if it fails, 69 if something cannot be "
           "checked, and 0 otherwise.",
};

static void say_line(struct page *page, const char *indent, const char *text)
{
    say(page, STYLE_PLAIN, "%s%s", indent, text);
    end_line(page);
}

/* Hosts of one name, version and problem, with their totals over all processes. */
static json_t *distinct_hosts(const json_t *result)
{
    json_t *hosts = json_object();
    FOR_EACH(process, json_object_get(result, "processes")) {
        FOR_EACH(host, json_object_get(process, "hosts")) {
            g_autofree char *key =
                g_strjoin("\n", text_of(host, "name"), text_of(host, "version"), text_of(host, "problem"), NULL);
            json_t *total = member_ensure(hosts, key, json_object);
            count_add(total, "operations", number_of(host, "operations"));
            count_add(total, "processes", 1);
            json_object_update_missing(total, host);
        }
    }
    return hosts;
}

static void say_host(struct page *page, const json_t *host)
{
    const char *version = text_of(host, "version"), *problem = text_of(host, "problem");
    say(page, STYLE_PLAIN, "%s%s%s: ", text_of(host, "name"), *version ? " " : "", version);
    if (*problem) {
        say_line(page, "cannot be hooked: ", problem);
        say_line(page, "  ",
                 "Check the program with a supported version and build of it, or update stridescope. "
                 "Until then `stridescope run` gives no verdict.");
        return;
    }
    say(page, STYLE_PLAIN, "hooked; ");
    say_count(page, STYLE_PLAIN, number_of(host, "operations"), "operation");
    say(page, STYLE_PLAIN, " in ");
    say_count(page, STYLE_PLAIN, number_of(host, "processes"), "process");
    end_line(page);
}

static void say_no_host(struct page *page, const char *program)
{
    say_line(page, "", "no tensor library was found");
    struct untraceable untraceable;
    if (untraceable_examine(AT_FDCWD, program, true, &untraceable)) {
        struct obstacle obstacle = untraced_obstacle(untraceable.flags);
        say(page, STYLE_PLAIN, "  The tracer cannot enter %s: %s. %s", program, obstacle.cause, obstacle.advice);
        end_line(page);
        return;
    }
    say_line(page, "  ", "Give a command that computes with one; some libraries show only in their first operation.");
    say_line(page, "  ",
             "The tracer is not in statically linked or setuid programs, nor behind sudo, ssh or a container: "
             "run stridescope inside those.");
    say_line(page, "  ", "A library of your own can report itself through <stridescope/annotate.h>.");
}

static bool say_lost_processes(struct page *page, const json_t *result)
{
    bool any = false;
    FOR_EACH(process, json_object_get(result, "processes")) {
        if (flag_of(process, "complete"))
            continue;
        say(page, STYLE_PLAIN, "process %" PRId64 " was not seen whole: ", number_of(process, "pid"));
        say_line(page, "", text_of(process, "problem"));
        any = true;
    }
    return any;
}

static void render_diagnosis(FILE *out, const struct result *whole)
{
    const json_t *result = whole->document;
    int command_status = (int)number_of(result, "exit_status");
    g_autoptr(GString) text = g_string_new(NULL);
    struct page page = {text};
    json_auto_t *hosts = distinct_hosts(result);
    for (void *host = json_object_iter(hosts); host; host = json_object_iter_next(hosts, host))
        say_host(&page, json_object_iter_value(host));
    if (!say_lost_processes(&page, result) && !json_object_size(hosts))
        say_no_host(&page, json_string_value(json_array_get(json_object_get(result, "command"), 0)));
    EACH_FINDING(place, whole->unchecked) {
        explain_briefly(&page, place);
    }
    if (json_object_size(hosts) && !verdict_saw_operations(whole))
        say_line(&page, "", "no operation was seen, and a verdict needs at least one");
    if (command_status) {
        say(&page, STYLE_PLAIN, "the command failed with status %d, so it may not have reached every library",
            command_status);
        end_line(&page);
    }

    bool has_verdict = !json_array_size(verdict_gaps(whole));
    say_line(&page, "stridescope: ", has_verdict ? "`run` can check this command" : "`run` would give no verdict");
    page_flush(&page, out);
}

static int diagnose(struct gate *gate, struct result *result, int command_status)
{
    gate_judge(gate, result);
    g_autoptr(GError) error = NULL;
    int status = json_array_size(verdict_gaps(result)) ? STATUS_NO_VERDICT : 0;
    if (!output_write("-", render_diagnosis, result, &error))
        status = gate_complain(error);
    return command_status ? command_status : status;
}

int command_doctor(int argc, char **argv)
{
    char **command = NULL;
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, (void *)&command);
    g_autoptr(Gate) gate = gate_create();
    g_autoptr(GError) error = NULL;
    struct session session = {gate, command, .conclude = diagnose};
    return gate_prepare(gate, &error) ? session_run(&session) : gate_complain(error);
}
